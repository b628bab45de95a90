import json
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import torch

from samples import HOUSE, circle, house_picture, polylines, same, square, svg, write_bin
from sketchflow import Sketch
from sketchflow.data import prepare as preparing
from sketchflow.data.curation import WRITING_PENALTY, Curator, face_size, finished
from sketchflow.data.drawing import Drawing, Pool
from sketchflow.data.prepare import prepare, prepared_folder
from sketchflow.data.prepared import PreparedSet
from sketchflow.data.report import Report
from sketchflow.data.selection import select
from sketchflow.data.sources import Source
from sketchflow.files import only_writer
from sketchflow.networks.clip import ClipEncoder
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
        (["icons/cat.svg", "icons/dog.svg", "icons/old/cat.svg"], ["cat", "dog", "cat"]),
        (["pets/cat.svg", "pets/dog.svg", "pets/spare/cat.svg"], ["cat", "dog", "cat"]),
        (["test/cat_2.svg", "train/cat_1.svg", "train/dog_1.svg"], ["cat", "cat", "dog"]),
        (["bus/a.svg", "train/b.svg"], ["bus", "train"]),
        (["test/cat/1.svg", "train/cat/2.svg", "train/train/3.svg"], ["cat", "cat", "train"]),
        (["cat/svg/1.svg", "dog/svg/1.svg"], ["cat", "dog"]),
        (["cat1.svg", "cat2.svg", "mp3.svg", "r2d2.svg"], ["cat", "cat", "mp3", "r2d2"]),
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


def test_each_caption_goes_to_its_own_file(tmp_path):
    rows = [("a.svg", ["a cat", "a kitten"]), ("A.svg", "a dog"), ("a.svg", "a pet")]
    table = "\n".join(json.dumps({"file_name": name, "text": text}) for name, text in rows)
    folder_of(tmp_path, {"a.svg": DOCUMENT, "A.svg": DOCUMENT, "metadata.jsonl": table})
    assert labels(tmp_path) == ["a dog", "a cat", "a kitten", "a pet"]


@pytest.mark.parametrize(
    ("word", "encoding"), [("кошка", "cp1251"), ("γάτα", "cp1253"), ("猫", "sjis")]
)
def test_a_table_in_a_guessed_alphabet_is_refused(tmp_path, word, encoding):
    table = f"file_name,text\na.svg,{word}\n".encode(encoding)
    with pytest.raises(ValueError, match="line 2.*UTF-8"):
        labels(folder_of(tmp_path, {"a.svg": DOCUMENT, "metadata.csv": table}))


def test_names_survive_dots_links_and_unmarked_zips(tmp_path):
    line = json.dumps({"drawing": [[[0, 9], [0, 9]]]})
    assert labels(folder_of(tmp_path / "a", {"St. Bernard.ndjson": line})) == ["St. Bernard"]
    folder_of(tmp_path, {"b/cat/1.svg": DOCUMENT, "elsewhere/1.svg": DOCUMENT})
    (tmp_path / "b/dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "b/cat/loop").symlink_to(tmp_path / "b")
    assert labels(tmp_path / "b") == ["cat", "dog"]
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("caf__.svg", DOCUMENT)
    content = (tmp_path / "c.zip").read_bytes().replace(b"caf__", "café".encode())
    assert labels(folder_of(tmp_path, {"c.zip": content}) / "c.zip") == ["café"]


def test_a_zip_prepares_with_an_account_of_everything(tmp_path):
    hatching = [np.array([[0, n], [n + 1, n]]) for n in range(300)]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("svg/house/1.svg", DOCUMENT)
        archive.writestr("svg/hatch/2.svg", svg(polylines(hatching), ""))
        archive.writestr("svg/dot/3.svg", svg('<path d="M5 5L5 5" stroke="black"/>'))
        archive.writestr("svg/house/4.svg", DOCUMENT[:40])
        archive.writestr("svg/filelist.txt", "house/1.svg")
        archive.writestr("svg/.DS_Store", "")
    report = prepare([str(tmp_path / "a.zip")], tmp_path / "out")
    assert [report.counts[kind] for kind in ("read", "simplified", "skipped")] == [3, 0, 1]
    assert "svg/house/4.svg: it is cut off" in (tmp_path / "out/report.txt").read_text()
    assert (tmp_path / "out/contact-sheet.png").exists()
    data = PreparedSet(tmp_path / "out")
    assert data.labels == ["dot", "hatch", "house"]
    assert same(Sketch(data.drawings([2])[0]), Sketch(HOUSE), 1e-6)
    assert len(data.drawings([1])[0]) == 300 and data.sources == ["a"]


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
    assert torch.equal(data.rows("embedding", [4, 0, 3, 1]), data.column("embedding")[[4, 0, 3, 1]])


def test_the_cache_follows_changes_to_the_source(tmp_path):
    source = folder_of(tmp_path / "mine", {"house.svg": DOCUMENT})
    first = prepared_folder(str(source))
    assert prepared_folder(str(source)) == first
    (source / "house.svg").rename(source / "home.svg")
    assert PreparedSet(prepared_folder(str(source))).labels == ["home"]


@pytest.fixture
def quick_clip(monkeypatch):
    def encode(_, drawings):
        return torch.eye(512)[: len(drawings)]

    monkeypatch.setattr(ClipEncoder, "encode_drawings", encode)


def squares(count):
    rng = np.random.default_rng(0)
    return "\n".join(json.dumps({"drawing": [square(rng)[0].T.tolist()]}) for _ in range(count))


def test_a_renamed_label_replaces_its_rows_and_keeps_their_split(tmp_path, quick_clip):
    source = folder_of(tmp_path / "mine", {"huose.ndjson": squares(200), "a.svg": DOCUMENT})
    other = folder_of(tmp_path / "elsewhere/mine", {"tent.svg": DOCUMENT})
    prepare([str(source), str(other)], tmp_path / "out")
    before = PreparedSet(tmp_path / "out")
    held_out = set(before.column("shape")[before.held_out].tolist())
    (source / "huose.ndjson").rename(source / "house.ndjson")
    prepare([str(source)], tmp_path / "out")
    after = PreparedSet(tmp_path / "out")
    assert sorted(after.labels) == ["a", "house", "tent"] and len(after) == 202
    assert held_out and set(after.column("shape")[after.held_out].tolist()) == held_out


def test_a_stopped_or_running_prepare_is_not_taken_for_a_whole_set(
    tmp_path, quick_clip, monkeypatch
):
    sources, out = [str(folder_of(tmp_path / "mine", {"a.ndjson": squares(9)}))], tmp_path / "out"
    add_rows = preparing.add_rows

    def add_then_stop(*arguments):
        add_rows(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(preparing, "SHARD_ROWS", 4)
        patch.setattr(preparing, "add_rows", add_then_stop)
        prepare(sources, out)
    with pytest.raises(ValueError, match="unfinished"):
        PreparedSet(prepared_folder(str(out)))
    with only_writer(out), pytest.raises(ValueError, match="another run"):
        prepare(sources, out)
    assert prepare(sources, out).counts["already prepared"] == 4
    assert len(PreparedSet(out)) == 9


def test_a_cut_off_file_keeps_its_whole_drawings(tmp_path):
    rng, report = np.random.default_rng(0), Report()
    path = write_bin(tmp_path / "a.bin", [square(rng) for _ in range(20)])
    path.write_bytes(path.read_bytes()[:-5])
    assert len(list(select(Source(path), None, report))) == 19
    assert "cut off in drawing 20" in report.notes[0]


def test_a_file_with_its_own_split_keeps_it(tmp_path):
    rows = np.random.default_rng(0).uniform(0, 9, (230, 5, 3)) * [1, 1, 0]
    np.savez(tmp_path / "a.npz", train=rows[:200], valid=rows[200:])
    assert sum(d.held_out for d in select(Source(tmp_path / "a.npz"), None, Report())) == 30


def test_the_tail_of_a_quickdraw_file_is_never_trained_on(tmp_path):
    rng = np.random.default_rng(0)
    drawings = [square(rng) for _ in range(600)] + [circle(rng) for _ in range(500)]
    source = Source(write_bin(tmp_path / "a.bin", drawings))
    pool, *tail = select(source, None, Report())
    assert pool.keep == 230 and {len(d.strokes[0]) for d in pool.drawings} == {5}
    assert [(len(d.strokes[0]), d.held_out) for d in tail] == [(25, True)] * 8
    chosen = list(select(source, "all", Report()))
    assert [len(d.strokes[0]) for d in chosen if not d.held_out] == [5] * 600


def test_own_drawings_are_curated_only_when_asked(tmp_path):
    source = Source(folder_of(tmp_path, {"mine.ndjson": squares(400)}))
    assert len(list(select(source, None, Report()))) == 400
    assert [pool.keep for pool in select(source, 10, Report()) if isinstance(pool, Pool)] == [10]


def test_unfinished_and_scribbled_drawings_are_passed_over():
    rng = np.random.default_rng(0)
    shaded = [*HOUSE, np.array([[100 + n % 2 * 40, 170 + n] for n in range(30)])]
    drawings = [[s + rng.normal(0, 2, s.shape) for s in HOUSE] for _ in range(20)]
    passes = finished([fit_to_frame(d) for d in [*drawings, HOUSE[:1], shaded]])
    assert passes[:20].sum() >= 15 and not passes[20:].any()


def test_eyes_are_two_like_marks_inside_an_outline():
    head = fit_to_frame(circle(np.random.default_rng(0)))
    left, right, mouth = (np.array([point]) for point in ([-0.3, -0.3], [0.3, -0.28], [0, 0.5]))
    face = [*head, left, right]
    assert face_size(face) == pytest.approx(np.ptp(head[0], axis=0).min())
    assert face_size([stroke / 2 for stroke in face]) == pytest.approx(face_size(face) / 2)
    assert not face_size([*head, left, mouth]) and not face_size([left, right])


def test_a_written_word_is_the_least_charming_drawing():
    letters = [
        [[0, 0], [0, 8]], [[0, 4], [4, 4]], [[4, 0], [4, 8]],
        [[10, 0], [6, 0], [6, 8], [10, 8]], [[6, 4], [9, 4]],
        [[12, 0], [12, 8], [16, 8]], [[18, 0], [18, 8], [22, 8]],
        [[24, 0], [28, 0], [28, 8], [24, 8], [24, 0]],
    ]  # fmt: skip
    rng, clip = np.random.default_rng(0), ClipEncoder()
    houses = [[s + rng.normal(0, 3, s.shape) for s in HOUSE] for _ in range(4)]
    every = [fit_to_frame(d) for d in ([np.array(s, float) for s in letters], *houses)]
    drawings = [Drawing(strokes, "house", False) for strokes in every]
    charm = Curator(clip).charm(drawings, clip.encode_drawings(every), "house")
    assert charm[0] < charm[1:].min() - WRITING_PENALTY


def test_clip_picks_the_drawings_that_look_like_their_label(tmp_path):
    rng = np.random.default_rng(0)
    write_bin(tmp_path / "circle.bin", [make(rng) for make in (square, circle) * 12])
    for expected in ("added", "already prepared"):
        assert prepare([str(tmp_path / "circle.bin")], tmp_path / "out", 6).counts[expected] == 6
    assert [len(d[0]) for d in PreparedSet(tmp_path / "out").drawings(range(6))] == [25] * 6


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
    outline = (
        '<path fill="none" stroke="currentColor" d="M8 15L2 7A3 3 0 0 1 8 4A3 3 0 0 1 14 7Z"/>'
    )
    icons = {name: {"body": outline} for name in ("heart", "heart-plus", "brand-acme", "giraffe")}
    (tmp_path / "tabler.json").write_text(json.dumps({"prefix": "tabler", "icons": icons}))
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("SKETCHFLOW_MIRROR", f"http://127.0.0.1:{server.server_port}")
        prepare(["quickdraw:the eiffel tower", "tu-berlin", "icons:tabler"], tmp_path / "out")
        with pytest.raises(ValueError, match="cannot download.*404"):
            prepare(["quickdraw:" + ",".join(["cat"] * 99)], tmp_path / "out")
        server.shutdown()
    data = PreparedSet(tmp_path / "out")
    assert data.labels == ["The Eiffel Tower", "house", "heart"]
    assert data.sources == ["quickdraw", "tu-berlin", "icons"]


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
    rows = data.column("estimated").nonzero()[:, 0]
    assert (report.counts["added"], report.counts["estimated"]) == (15, 12)
    assert {data.labels[i] for i in data.label_ids[rows]} == {"circle"}  # "box" is new to it
    exact = ClipEncoder().encode_drawings(list(data.drawings(rows)))
    assert (data.rows("embedding", rows).float() * exact).sum(dim=1).mean() > 0.95
