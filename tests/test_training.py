import json
import math
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import checkpoint
import loop
import optimizers
import survey
import text_task
import tiny_train
import train
from samples import HOUSE, SHAPES, polylines, svg, write_bin
from sketchflow import Sketch, SketchFlowPipeline
from sketchflow.data.prepare import prepare
from sketchflow.data.prepared import PreparedSet
from sketchflow.data.statistics import BUNDLED_MIX, STEEPEST, Statistics
from sketchflow.evaluation.shapes import chamfer
from sketchflow.files import only_writer
from tiny_train import run

ROOT = Path(__file__).parents[1]
EVERY_STEP = ("--save-minutes", 1e-9, "--tracker", "none")


def state(folder):
    return load_file(folder / checkpoint.NAME)


@pytest.mark.parametrize(("preset", "steps"), [("tiny", 250), ("tiny-points", 500)])
def test_a_tiny_run_learns_to_draw_each_label(shapes, tmp_path, seed, capsys, preset, steps):
    run(shapes, tmp_path, "--steps", steps, "--preset", preset)
    printed = capsys.readouterr()
    assert "on 48 drawings" in printed.out and "validation/decoder" in printed.out
    assert f"step={steps}, prior=" in printed.err
    assert list(tmp_path.glob("samples/*.png")) and list(tmp_path.glob("logs/events*"))
    pipe = SketchFlowPipeline.from_pretrained(tmp_path)
    assert not pipe.config["ruled"]
    drawn = pipe(list(SHAPES), num_sketches_per_prompt=8, generator=seed()).sketches
    ideal = [Sketch(make(np.random.default_rng(1))) for make in SHAPES.values()]
    distances = chamfer(drawn, ideal)
    assert (distances.argmin(axis=1) == np.repeat([0, 1], 8)).mean() > 0.8
    assert np.median(distances.min(axis=1)) < 0.12


def test_a_survey_lists_the_labels_that_draw_badly_until_they_are_trained(shapes, tmp_path):
    pipe = SketchFlowPipeline.from_pretrained()
    assert survey.faithfulness(pipe, ["house", "star"]).min() > survey.LEAST_FAITHFUL

    def weak(folder):
        return SketchFlowPipeline.from_pretrained(folder).prior.config["weak_labels"]

    run(shapes, tmp_path / "raw", "--steps", 1, "--tracker", "none")
    survey.main([str(tmp_path / "raw")])
    assert sorted(weak(tmp_path / "raw")) == sorted(SHAPES)
    run(shapes, tmp_path / "more", "--steps", 1, "--tracker", "none", "--init", tmp_path / "raw")
    assert not weak(tmp_path / "more")


def test_only_labels_with_many_drawings_are_drawn_widely(shapes, tmp_path, monkeypatch):
    def gammas(least, output, *options):
        monkeypatch.setattr(text_task, "COMMON_DRAWINGS", least)
        run(shapes, output, "--steps", 1, "--tracker", "none", *options)
        pipe = SketchFlowPipeline.from_pretrained(output)
        pipe.prior.register_to_config(common_gamma=1.5)
        return {query.gamma for query in pipe.prompter.texts(list(SHAPES))}

    assert gammas(10, tmp_path / "many") == {1.5}
    assert gammas(100, tmp_path / "few", "--init", tmp_path / "many") == {1}


def test_a_run_stopped_while_saving_resumes_to_the_same_result(shapes, tmp_path, monkeypatch):
    run(shapes, tmp_path / "whole", "--steps", 4, "--tracker", "none")
    save_file, calls = checkpoint.save_file, []

    def disk_fills(tensors, path, metadata):
        calls.append(path)
        if len(calls) == 4:
            path.write_bytes(b"half a checkpoint")
            raise OSError("No space left on device")
        save_file(tensors, path, metadata)

    monkeypatch.setattr(checkpoint, "save_file", disk_fills)
    with pytest.raises(OSError):
        run(shapes, tmp_path / "broken", "--steps", 4, *EVERY_STEP)
    assert checkpoint.read_position(tmp_path / "broken" / checkpoint.NAME).step == 2
    run(shapes, tmp_path / "broken", "--steps", 4, *EVERY_STEP)
    torch.testing.assert_close(
        state(tmp_path / "broken"), state(tmp_path / "whole"), rtol=0, atol=0
    )


def test_a_non_finite_loss_leaves_the_last_good_checkpoint(shapes, tmp_path, monkeypatch):
    run(shapes, tmp_path, "--steps", 1)
    before, loss = (tmp_path / checkpoint.NAME).read_bytes(), text_task.flow_loss
    monkeypatch.setattr(text_task, "flow_loss", lambda *arguments: loss(*arguments) * torch.nan)
    with pytest.raises(FloatingPointError, match="step 2"):
        run(shapes, tmp_path, "--steps", 3, *EVERY_STEP)
    assert (tmp_path / checkpoint.NAME).read_bytes() == before


def test_an_existing_output_is_not_overwritten(shapes, tmp_path):
    run(shapes, tmp_path / "model", "--minutes", 0.001)
    with pytest.raises(ValueError, match="finished"):
        run(shapes, tmp_path / "model", "--minutes", 0.001)
    with pytest.raises(ValueError, match="another --seed"):
        run(shapes, tmp_path / "model", "--steps", 99, "--seed", 1)
    with pytest.raises(ValueError, match=f"whose distortion was {tiny_train.STROKES.distortion}"):
        run(shapes, tmp_path / "model", "--steps", 99, "--set", "distortion=0")
    with only_writer(tmp_path / "model"), pytest.raises(ValueError, match="another run is"):
        run(shapes, tmp_path / "model", "--steps", 99)
    with pytest.raises(ValueError, match="holds no run"):
        run(shapes, tmp_path)


def test_a_run_that_diverges_leaves_the_last_good_model(shapes, tmp_path, monkeypatch):
    run(shapes, tmp_path, "--steps", 1)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.safetensors")}
    step = loop.take_step

    def ruinous_step(networks, *others):
        networks["decoder"].tokens_out.bias.data += 1e30
        return step(networks, *others)

    monkeypatch.setattr(loop, "take_step", ruinous_step)
    with pytest.raises(FloatingPointError, match="not finite"):
        run(shapes, tmp_path, "--steps", 2)
    assert {path: path.read_bytes() for path in before} == before


def test_a_run_that_failed_at_once_can_start_again_smaller(shapes, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(text_task, "flow_loss", None)
        run(shapes, tmp_path, "--steps", 1)
    run(
        shapes,
        tmp_path,
        "--steps",
        1,
        "--batch-size",
        16,
        "--learning-rate",
        1e-3,
        "--set",
        "pass_size=8",
    )
    recipe = checkpoint.read_position(tmp_path / checkpoint.NAME).run["recipe"]
    assert (recipe["batch_size"], recipe["adamw_rate"], recipe["muon_rate"]) == (16, 1e-3, 3e-3)


def test_the_planner_trains_alone_or_stays_as_it_is(shapes, tmp_path):
    def changed(name, *options):
        run(shapes, tmp_path / name, "--init", tmp_path / "start", "--steps", 3, *options)
        before, after = (
            SketchFlowPipeline.from_pretrained(tmp_path / folder).decoder.state_dict()
            for folder in ("start", name)
        )
        return {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])}

    run(shapes, tmp_path / "start", "--steps", 3)
    assert changed("alone", "--only", "planner") == {"planner"}
    others = changed("frozen", "--set", "planner_frozen=true")
    assert "plans_in" in others and "planner" not in others
    with pytest.raises(ValueError, match="has no planner"):
        run(shapes, tmp_path / "points", "--preset", "tiny-points", "--only", "planner")
    with pytest.raises(ValueError, match="planner_frozen"):
        run(shapes, tmp_path / "both", "--only", "planner", "--set", "planner_frozen=true")


def test_the_users_thread_count_is_kept(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert train.thread_count() == 7
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")  # so the 7 is the launcher's doing
    monkeypatch.setattr("psutil.Process.environ", lambda _: {"OMP_NUM_THREADS": "5"})
    assert train.thread_count() == 5


def test_sources_mix_by_weight(shapes, tmp_path, seed):
    folder = shutil.copytree(shapes, tmp_path / "set")
    prepare([str(write_bin(tmp_path / "house.bin", [HOUSE]))], folder)
    data = PreparedSet(folder)
    statistics = Statistics(data)
    rows = statistics.draw(statistics.weights({data.sources[0]: 1, "house": 3}), 4000, 1, 0, seed())
    assert data.source_ids[rows].float().mean() == pytest.approx(0.75, abs=0.03)
    with pytest.raises(ValueError, match="hose"):
        statistics.weights({data.sources[0]: 1, "house": 1, "hose": 3})


def test_the_bundled_mix_leans_on_a_labels_clearer_source(tmp_path):
    circle = SHAPES["circle"](np.random.default_rng(0))
    for source, house in (("quickdraw", circle), ("icons", HOUSE)):
        (tmp_path / source).mkdir()
        write_bin(tmp_path / source / "house.bin", [house])
    write_bin(tmp_path / "quickdraw" / "circle.bin", [circle])
    prepare([str(tmp_path / "quickdraw"), str(tmp_path / "icons")], tmp_path / "set")
    statistics = Statistics(PreparedSet(tmp_path / "set"))
    assert statistics.weights(BUNDLED_MIX).tolist() == pytest.approx([0.31, 0.31, 0.38])
    assert statistics.weights({}).tolist() == pytest.approx([0.31, 0, 0.69], abs=0.05)


def test_the_preference_for_one_drawing_over_the_next_is_capped(shapes, seed):
    statistics = Statistics(PreparedSet(shapes))
    rows = statistics.draw(statistics.weights({}), 20_000, 1, 100.0, seed())
    best, second = rows.bincount()[statistics.ranked[:2]].tolist()
    assert best / second == pytest.approx(math.exp(STEEPEST), rel=0.1)


def test_a_strangers_embedding_is_another_of_the_same_label(shapes, seed):
    data, batches = PreparedSet(shapes), []
    for share in (0.0, 1.0):
        recipe = replace(tiny_train.PRESETS["tiny"], stranger_share=share)
        task = text_task.TextTask(None, data, recipe, "decoder")
        batches.append(task.training_batch(64, 0, seed()))
    assert torch.equal(batches[0]["examples"], batches[1]["examples"])
    own, other = (
        torch.cdist(batch["embedding"], data.column("embedding").float()).argmin(dim=1)
        for batch in batches
    )
    assert (own != other).float().mean() > 0.8
    assert torch.equal(data.label_ids[own], data.label_ids[other])


def test_held_out_drawings_are_never_sampled(shapes, seed):
    data = PreparedSet(shapes)
    statistics = Statistics(data)
    rows = statistics.draw(statistics.weights({}), 500, 8, 2.0, seed())
    assert set(rows.tolist()) == set((~data.held_out).nonzero()[:, 0].tolist())
    assert (data.label_ids[rows].view(-1, 8).diff(dim=1) == 0).all()


@pytest.mark.parametrize("preset", ["paper", "cpu", "gpu", "strokes", "strokes-gpu"])
def test_each_preset_trains_without_clip(shapes, tmp_path, monkeypatch, preset):
    monkeypatch.setattr("sketchflow.networks.clip.ClipEncoder._half", None)
    monkeypatch.setattr(text_task, "SAMPLED_LABELS", 1)
    run(shapes, tmp_path, "--preset", preset, "--steps", 1, "--batch-size", 2)
    assert SketchFlowPipeline.from_pretrained(tmp_path).prior.velocity_out.weight.any()
    assert checkpoint.read_position(tmp_path / checkpoint.NAME).step == 1


@pytest.mark.parametrize(("rows", "band"), [(1024, 128), (192, 96), (124, 124), (331, 331)])
def test_muon_works_in_narrow_bands_on_a_cpu(seed, rows, band):
    matrix = torch.randn(1, rows, 1280, generator=seed())
    first = optimizers.orthogonalise(matrix[:, :band])
    assert torch.allclose(optimizers.in_bands(matrix)[:, :band], first, atol=0.01)
    assert (torch.linalg.svdvals(first.float()) - 1).abs().max() < 0.35


def test_two_processes_share_the_work(shapes, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = (
        f"-m torch.distributed.run --nproc_per_node 2 --master_addr 127.0.0.1 --master_port {port}"
    )
    command = [
        sys.executable,
        *launch.split(),
        tiny_train.__file__,
        shapes,
        tmp_path,
        "--steps",
        "3",
    ]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    subprocess.run(command, check=True, env=os.environ | {"GLOO_SOCKET_IFNAME": loopback})
    first, second = (json.loads((tmp_path / f"rank-{rank}.txt").read_text()) for rank in (0, 1))
    assert not set(first["seen"]) & set(second["seen"])
    assert first["weights"] == second["weights"]


def test_fine_tuning_on_raw_files_adds_their_labels(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/my-cottage.svg").write_text(svg(polylines(HOUSE)))
    options = "--data mine --init hybrid --output model --steps 2 --batch-size 8".split()
    launch = [Path(sys.executable).with_name("accelerate"), "launch", ROOT / "train/train.py"]
    subprocess.run([*launch, *options], check=True, cwd=tmp_path)
    pipe = SketchFlowPipeline.from_pretrained(tmp_path / "model")
    assert pipe.prior.labels[345:] == ["my cottage"]
    assert pipe.config["ruled"]  # the house is mostly level lines
    assert torch.allclose(pipe.prior.anchors[-1:], pipe.clip.encode_text(["my cottage"]), atol=1e-3)
    assert "Quick, Draw!" in (tmp_path / "model/README.md").read_text()


def test_rehearsal_keeps_what_the_model_knew(shapes, tmp_path, seed):
    run(shapes, tmp_path / "start", "--steps", 200, "--tracker", "none")
    write_bin(tmp_path / "house.bin", [HOUSE])
    moved = {}
    for weight in (0, 4):
        options = (
            "--preset",
            "fine-tune",
            "--steps",
            80,
            "--batch-size",
            16,
            "--learning-rate",
            2e-3,
        )
        out, start = tmp_path / str(weight), tmp_path / "start"
        run(tmp_path / "house.bin", out, "--init", start, *options, "--set", f"rehearsal={weight}")
        before, after = (
            SketchFlowPipeline.from_pretrained(folder)(list(SHAPES), None, 8, seed()).sketches
            for folder in (start, out)
        )
        moved[weight] = chamfer(before, after).diagonal().mean()
    assert moved[4] < moved[0] / 2
