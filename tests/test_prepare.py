import json
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import torch

from samples import HOUSE, circle, house_picture, polylines, square, svg, write_bin
from sketchflow.data.curation import rank_by_neatness
from sketchflow.data.prepare import prepare, prepared_folder
from sketchflow.data.prepared import PreparedSet
from sketchflow.data.report import Report
from sketchflow.data.selection import select
from sketchflow.data.sources import Source
from sketchflow.models.clip import ClipEncoder
from sketchflow.sketch.geometry import fit_to_frame

DOCUMENT = svg(polylines(HOUSE))


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def labels(path):
    return [drawing.label for drawing in select(Source(path), None, Report())]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["svg/ice cream/1.svg", "svg/tv/2.SVG"], ["ice cream", "tv"]),
        (["icons/arrow-up.svg", "icons/cat_02.svg"], ["arrow up", "cat"]),
        (["owl/1.svg", "owl/2.svg", "__MACOSX/owl/._1.svg", "owl/._2.svg"], ["owl", "owl"]),
    ],
)
def test_labels_come_from_folders_or_names(tmp_path, files, expected):
    assert labels(folder_of(tmp_path, dict.fromkeys(files, DOCUMENT))) == expected


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("metadata.csv", 'file_name,text\na.svg,"un café, noir"\n'),
        ("metadata.csv", "File Name;Caption\r\n./A.svg;un café, noir\r\n;\r\n".encode("cp1252")),
        ("Metadata.CSV", "file_name\ttext\na.svg\tun café, noir".encode("utf-16")),
        ("metadata.jsonl", '\ufeff{"file_name": "a.svg", "text": "un café, noir"}\n\n'),
    ],
)
def test_captions_come_from_a_table(tmp_path, name, table):
    assert labels(folder_of(tmp_path, {"a.svg": DOCUMENT, name: table})) == ["un café, noir"]


def test_a_zip_prepares_with_an_account_of_everything(tmp_path):
    hatching = [np.array([[0, n], [n + 1, n]]) for n in range(300)]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("svg/house/1.svg", DOCUMENT)
        archive.writestr("svg/hatch/2.svg", svg(polylines(hatching)))
        archive.writestr("svg/dot/3.svg", svg('<path d="M5 5L5 5" stroke="black"/>'))
        archive.writestr("svg/house/4.svg", DOCUMENT[:40])
        archive.writestr("svg/filelist.txt", "house/1.svg")
        archive.writestr("svg/.DS_Store", "")
    report = prepare([str(tmp_path / "a.zip")], tmp_path / "out")
    assert [report.counts[kind] for kind in ("read", "simplified", "skipped")] == [3, 1, 1]
    assert "svg/house/4.svg: it is cut off" in (tmp_path / "out/report.txt").read_text()
    assert (tmp_path / "out/contact-sheet.png").exists()
    data = PreparedSet(tmp_path / "out")
    assert data.labels == ["dot", "hatch", "house"]
    assert data.column("points").isfinite().all()


def test_extending_embeds_only_what_is_new(tmp_path, monkeypatch):
    rng, embedded, encode = np.random.default_rng(0), [], ClipEncoder.encode_drawings
    monkeypatch.setattr(
        ClipEncoder, "encode_drawings", lambda clip, d: embedded.append(len(d)) or encode(clip, d)
    )
    drawings = [square(rng) for _ in range(5)]
    for count in (3, 3, 5):
        prepare([str(write_bin(tmp_path / "square.bin", drawings[:count]))], tmp_path / "out")
    assert embedded == [3, 2]
    data = PreparedSet(tmp_path / "out")
    assert torch.equal(data.rows("points", [4, 0, 3, 1]), data.column("points")[[4, 0, 3, 1]])


def test_the_cache_follows_changes_to_the_source(tmp_path):
    source = folder_of(tmp_path / "mine", {"house.svg": DOCUMENT})
    first = prepared_folder(str(source))
    assert prepared_folder(str(source)) == first
    (source / "house.svg").rename(source / "home.svg")
    assert PreparedSet(prepared_folder(str(source))).labels == ["home"]


def test_the_tail_of_a_quickdraw_file_is_never_trained_on(tmp_path):
    rng = np.random.default_rng(0)
    drawings = [square(rng) for _ in range(600)] + [circle(rng) for _ in range(500)]
    source = Source(write_bin(tmp_path / "a.bin", drawings))
    for keep, count in ((None, 230), ("all", 600)):
        chosen = list(select(source, keep, Report()))
        assert [len(d.strokes[0]) for d in chosen if not d.held_out] == [5] * count
        assert [len(d.strokes[0]) for d in chosen if d.held_out] == [25] * 8


def test_own_drawings_are_curated_only_when_asked(tmp_path):
    rng = np.random.default_rng(0)
    lines = (json.dumps({"drawing": [square(rng)[0].T.tolist()]}) for _ in range(400))
    source = Source(folder_of(tmp_path, {"mine.ndjson": "\n".join(lines)}))
    assert len(list(select(source, None, Report()))) == 400
    assert sum(not d.held_out for d in select(source, 10, Report())) == 10


def test_scribbles_rank_after_drawings_that_people_draw_alike():
    rng = np.random.default_rng(0)
    drawings = [square(rng) for _ in range(40)] + [
        [rng.uniform(0, 255, (20, 2))] for _ in range(10)
    ]
    assert rank_by_neatness([fit_to_frame(d) for d in drawings])[:15].max() < 40


def test_bad_sources_name_the_cause(tmp_path):
    (tmp_path / "photos").mkdir()
    house_picture().save(tmp_path / "photos/a.png")
    folder_of(
        tmp_path,
        {"empty.bin": "", "a.zip": "<html>", "cat.npz": "<html>", "taken/notes.txt": "mine"},
    )
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.svg", b" " * 20_000_000)
    causes = {
        "photos": "only pictures",
        "a.zip": "not a zip",
        "cat.npz": "web page",
        "bomb.zip": "limit",
        "gone": "does not exist",
        "empty.bin": "is empty",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            prepare([str(tmp_path / name)], tmp_path / "out")
    with pytest.raises(ValueError, match="not a prepared data set"):
        prepare([str(tmp_path / "cat.npz")], tmp_path / "taken")


def test_official_files_download_by_name(tmp_path, monkeypatch):
    write_bin(tmp_path / "The Eiffel Tower.bin", [HOUSE])
    with zipfile.ZipFile(tmp_path / "sketches_svg.zip", "w") as archive:
        archive.writestr("svg/house/1.svg", DOCUMENT)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("SKETCHFLOW_MIRROR", f"http://127.0.0.1:{server.server_port}")
        prepare(["quickdraw:the eiffel tower", "tu-berlin"], tmp_path / "out")
        with pytest.raises(ValueError, match="cannot download.*404"):
            prepare(["quickdraw:cat"], tmp_path / "out")
        server.shutdown()
    assert PreparedSet(tmp_path / "out").labels == ["The Eiffel Tower", "house"]


def test_estimates_follow_clip_and_are_marked(tmp_path, shapes, monkeypatch):
    folder, rng = shutil.copytree(shapes, tmp_path / "set"), np.random.default_rng(1)
    write_bin(tmp_path / "circle.bin", [circle(rng) for _ in range(12)])
    write_bin(tmp_path / "box.bin", [square(rng) for _ in range(3)])
    sources = [str(tmp_path / "circle.bin"), str(tmp_path / "box.bin")]
    with pytest.raises(ValueError, match="at least 1,000 drawings"):
        prepare(sources, folder, estimate=True)
    with pytest.raises(ValueError, match="extends a prepared set"):
        prepare(sources, tmp_path / "new", estimate=True)

    monkeypatch.setattr("sketchflow.data.estimator.MIN_EXAMPLES", 10)
    report, data = prepare(sources, folder, estimate=True), PreparedSet(folder)
    rows = data.estimated.nonzero()[:, 0]
    assert (report.counts["added"], report.counts["estimated"]) == (15, 12)
    assert {data.labels[i] for i in data.label_ids[rows]} == {"circle"}  # "box" is new to it
    exact = ClipEncoder().encode_drawings(list(data.drawings(rows)))
    assert (data.rows("embedding", rows).float() * exact).sum(dim=1).mean() > 0.95
