import os
import shutil
import subprocess
import sys
import threading

import pytest

from mock_hub import MockHub, Repo
from sketchflow.store.folders import BUNDLED
from tiny_train import run

WEIGHTS = "decoder/diffusion_pytorch_model.safetensors"
IMPORTS = """
import pytest
from sketchflow import SketchFlowPipeline
from sketchflow.cli.arguments import main
load = SketchFlowPipeline.from_pretrained
"""
ROUND_TRIP = """
main("publish someone/model --space someone/app --model run".split())
load("someone/model").push_to_hub("someone/copy")
main("draw cat --model someone/copy --seed 0 --output cat.svg".split())
with pytest.raises(ValueError, match="neither a folder nor a Hub model"):
    load("someone/nothing")
"""
REFUSALS = """
for names in ("someone/public", "someone/new --space someone/public"):
    with pytest.raises(SystemExit, match="is public, so nothing was uploaded"):
        main(f"publish {names} --private --model tiny".split())
with pytest.raises(SystemExit, match="paid plan"):
    main("publish someone/new --space someone/third --model tiny".split())
main("publish someone/hidden --private --model tiny".split())
"""
KEYWORDS = """
pipe = load("tiny")
pipe.push_to_hub("someone/model", max_shard_size="100KB")
pipe.push_to_hub("someone/model")
pipe.push_to_hub("someone/model", variant="fp16", half=True)
usual = pipe.config["guidance_scale"]
pipe.register_to_config(guidance_scale=7)
pipe.push_to_hub("someone/model", subfolder="loud")
pipe.push_to_hub("someone/model", revision="trial")
cases = {"variant": ("fp16", usual), "subfolder": ("loud", 7), "revision": ("trial", 7)}
for name, (value, guidance) in (cases | {"token": (None, usual)}).items():
    assert load("someone/model", **{name: value}).config["guidance_scale"] == guidance
with pytest.raises(ValueError, match="no option 'tags'"):
    pipe.push_to_hub("someone/model", tags=["a"])
"""
START_SPACE = """
import os, runpy, sys, types, gradio, sketchflow
from gradio_client import Client
assert sketchflow.__file__.startswith(os.getcwd())
declared, os.environ["SPACES_ZERO_GPU"] = [], "true"
sys.modules["spaces"] = types.SimpleNamespace(GPU=declared.append)
def visit(app):
    assert declared
    print(Client(app.local_url).predict("cat", seed=0, api_name="/draw")["sketches"][0]["svg"])
gradio.Blocks.block_thread = visit
runpy.run_path("app.py", run_name="__main__")
"""


@pytest.fixture
def hub(tmp_path):
    with MockHub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # The client reads these as it is imported.
        mocked = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": "dummy"}
        environment = os.environ | mocked | {"HF_HUB_DISABLE_XET": "1"}
        server.run = lambda script: subprocess.run(
            [sys.executable, "-c", IMPORTS + script], check=True, cwd=tmp_path, env=environment
        )
        yield server
        server.shutdown()


@pytest.fixture
def tiny(shapes, tmp_path):
    run(shapes, tmp_path / "tiny", "--steps", 1, "--tracker", "none")


def test_a_published_model_loads_back_and_a_free_accounts_space_starts(hub, pipe, seed, tmp_path):
    expected = pipe("cat", generator=seed()).sketches[0].to_svg()
    shutil.copytree(BUNDLED["default"], tmp_path / "run")
    (tmp_path / "run/checkpoint.safetensors").write_text("private")
    hub.run(ROUND_TRIP)
    assert (tmp_path / "cat.svg").read_text() == expected
    model = hub.repos["someone/model"].files()
    assert "checkpoint.safetensors" not in model
    assert b"Quick, Draw!" in model["README.md"]
    assert not any(str(tmp_path).encode() in content for content in model.values())

    assert hub.repos["someone/app"].hardware == "zero-a10g"
    for name, content in hub.repos["someone/app"].files().items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(content)
    assert "diffusers" in (tmp_path / "space/requirements.txt").read_text()
    started = subprocess.run(
        [sys.executable, "-c", START_SPACE], cwd=tmp_path / "space", capture_output=True, text=True
    )
    assert expected in started.stdout, started.stderr


def test_a_refusal_comes_before_anything_is_uploaded(hub, tiny):
    hub.repos |= {f"someone/{name}": Repo(hardware="zero-a10g") for name in ("public", "second")}
    hub.run(REFUSALS)
    assert [name for name, repo in hub.repos.items() if repo.files()] == ["someone/hidden"]
    assert hub.repos["someone/hidden"].private


def test_each_keyword_puts_files_where_it_says_and_an_edited_card_stays(hub, tiny):
    hub.is_paid, hub.repos["someone/model"] = True, Repo(branches={"main": {"README.md": b"Mine"}})
    hub.run(KEYWORDS + 'main("publish --space someone/app --model tiny".split())')
    files = hub.repos["someone/model"].files()
    weights = sorted(name for name in files if name.startswith("decoder/diffusion"))
    assert weights == [WEIGHTS.replace(".safe", ".fp16.safe"), WEIGHTS]
    assert files["README.md"] == b"Mine" and f"loud/{WEIGHTS}" in files
    assert hub.repos["someone/app"].hardware is None
