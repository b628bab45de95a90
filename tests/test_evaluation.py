import json

import numpy as np
import pytest
import torch
from scipy.linalg import sqrtm

from samples import HOUSE, house_picture
from sketchflow import Sketch
from sketchflow.data.prepared import PreparedSet
from sketchflow.evaluation import classifier, inception
from sketchflow.evaluation.baselines import Baselines
from sketchflow.evaluation.run import evaluate
from sketchflow.evaluation.shapes import chamfer, rdp_count


def test_rdp_counts_corners_not_points():
    along = np.linspace(0, 1, 50)
    corner = np.vstack(
        [np.column_stack([along, 0 * along]), np.column_stack([1 + 0 * along, along])]
    )
    assert rdp_count([Sketch([corner]), Sketch(HOUSE)]) == (3 + 12) / 2


def test_chamfer_is_in_frame_units_and_ignores_direction():
    line, back, lower = (Sketch([[(-x, y), (x, y)]]) for x, y in ((1, 0), (-1, 0), (1, 0.5)))
    assert chamfer([line], [back, lower])[0] == pytest.approx([0, 0.5], abs=0.02)


def test_fid_within_the_samples_span_is_the_full_fid(seed):
    a, b = torch.randn(2, 12, 40, generator=seed(), dtype=torch.float64)
    one, two = np.cov(a.T), np.cov(b.T)
    expected = (a.mean(0) - b.mean(0)).square().sum() + np.trace(
        one + two - 2 * sqrtm(one @ two).real
    )
    assert inception.distances(a, b)["FID"] == pytest.approx(float(expected), rel=1e-3)


def test_both_baselines_reach_a_known_labels_sketches(pipe, shapes, seed):
    baselines = Baselines(pipe.prior, PreparedSet(shapes))
    means = torch.stack([baselines.sketches[baselines.labels == label].mean(0) for label in (0, 1)])
    assert torch.allclose(baselines.interp_clip(baselines.anchors), means, atol=0.01)
    noise, text = (
        torch.randn(2, 512, generator=seed()),
        pipe.prior.standardise_text(baselines.anchors),
    )
    drawn = pipe.integrate(
        baselines.gaussian_prior(200), noise, torch.ones(2), pipe.settings(), text=text
    )
    assert torch.cdist(drawn, means).argmin(dim=1).tolist() == [0, 1]


def test_the_classifier_tells_held_out_shapes_apart(shapes):
    data = PreparedSet(shapes)
    rows, drawings = zip(*data.held_out_drawings().items(), strict=True)
    names = [data.labels[data.label_ids[row]] for row in rows]
    assert classifier.accuracy(data, drawings, names) > 0.9


def test_evaluation_writes_tables_json_and_sheets(pipe, shapes, tmp_path, capsys):
    (tmp_path / "photos/square").mkdir(parents=True)
    house_picture().save(tmp_path / "photos/square/a.png")
    sections = "recognition table_1 distribution variety completion flow_ablation photos".split()
    evaluate(pipe, str(shapes), tmp_path / "out", tmp_path / "photos", quick=True, only=sections)
    results = json.loads((tmp_path / "out/results.json").read_text())
    model, real, floor, *_ = results["recognition"]
    assert min(model["CLIP score"], real["CLIP score"]) > floor["CLIP score"]
    assert set(results) == set(sections) - {"table_1"}
    assert "Not measured: it needs 48 held-out" in capsys.readouterr().out
    assert (tmp_path / "out/categories.png").exists()
    with pytest.raises(ValueError, match="not empty"):
        evaluate(pipe, str(shapes), tmp_path / "out")
