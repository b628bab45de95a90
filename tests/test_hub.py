import os
import shutil
import subprocess
import sys
import threading

from mock_hub import MockHub
from sketchflow.storage import BUNDLED

ROUND_TRIP = """
import pytest
from sketchflow import SketchFlowPipeline
from sketchflow.cli import main
main("publish someone/model --space someone/app --model run".split())
SketchFlowPipeline.from_pretrained("someone/model").push_to_hub("someone/copy")
main("draw cat --model someone/copy --seed 0 --output cat.svg".split())
with pytest.raises(ValueError, match="neither a folder nor a Hub model"):
    SketchFlowPipeline.from_pretrained("someone/nothing")
"""
START_SPACE = """
import os, runpy, gradio, sketchflow
from gradio_client import Client
assert sketchflow.__file__.startswith(os.getcwd())
def visit(app):
    print(Client(app.local_url).predict("cat", seed=0, api_name="/draw")["sketches"][0]["svg"])
gradio.Blocks.block_thread = visit
runpy.run_path("app.py", run_name="__main__")
"""


def test_a_published_model_loads_back_and_its_space_starts(pipe, seed, tmp_path):
    expected = pipe("cat", generator=seed()).sketches[0].to_svg()
    shutil.copytree(BUNDLED, tmp_path / "run")
    (tmp_path / "run/checkpoint.safetensors").write_text("private")
    with MockHub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        # The client reads these as it is imported.
        mocked = {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path / "hf"),
            "HF_TOKEN": "dummy",
            "HF_HUB_DISABLE_XET": "1",
        }
        subprocess.run(
            [sys.executable, "-c", ROUND_TRIP], check=True, cwd=tmp_path, env=os.environ | mocked
        )
        hub.shutdown()
    assert (tmp_path / "cat.svg").read_text() == expected
    model = hub.repos["someone/model"]
    assert "checkpoint.safetensors" not in model
    assert b"Quick, Draw!" in model["README.md"]
    assert not any(str(tmp_path).encode() in content for content in model.values())

    for name, content in hub.repos["someone/app"].items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(content)
    assert "diffusers" in (tmp_path / "space/requirements.txt").read_text()
    started = subprocess.run(
        [sys.executable, "-c", START_SPACE], cwd=tmp_path / "space", capture_output=True, text=True
    )
    assert expected in started.stdout, started.stderr
