"""Model folders: checking them before diffusers opens one, and writing them safely."""

import copy
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from diffusers.utils import logging
from safetensors import SafetensorError, safe_open
from torch import nn

from .files import UNFINISHED

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "weights"
INDEX = "model_index.json"
CARD = "README.md"
# A folder may name only these, so that opening one never runs code from it.
COMPONENTS = {
    "clip": ["sketchflow.models.clip", "ClipEncoder"],
    "prior": ["sketchflow.models.prior", "FlowPrior"],
    "decoder": ["sketchflow.models.decoder", "HybridDecoder"],
    "prior_scheduler": ["diffusers", "FlowMatchHeunDiscreteScheduler"],
    "scheduler": ["diffusers", "DDPMScheduler"],
}
OPTIONAL_COMPONENTS = {
    "tracer": ["sketchflow.models.tracer", "Tracer"],
    "refiner": ["sketchflow.models.tracer", "Tracer"],
}


def _read_json(path: Path) -> dict:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise ValueError(f"{path} is damaged: it is not a JSON object")
    return content


def _check_index(folder: Path) -> None:
    if not folder.exists():
        raise ValueError(f"there is no model at {folder}: the folder does not exist")
    if not (folder / INDEX).is_file():
        raise ValueError(f"{folder} is not a SketchFlow model: it has no {INDEX}")
    index = _read_json(folder / INDEX)
    if index.get("_class_name") != "SketchFlowPipeline":
        raise ValueError(f"{folder} holds a {index.get('_class_name')}, not a SketchFlow model")
    if index.get("format_version") != FORMAT_VERSION:
        raise ValueError(
            f"{folder} has format version {index.get('format_version')}, "
            f"but this SketchFlow reads version {FORMAT_VERSION}"
        )
    for name, expected in (COMPONENTS | OPTIONAL_COMPONENTS).items():
        if name in OPTIONAL_COMPONENTS and index.get(name, [None, None]) == [None, None]:
            continue
        if index.get(name) != expected:
            raise ValueError(f"{folder / INDEX} must name {expected[1]} as its {name}")
        if not (folder / name).is_dir():
            raise ValueError(f"the model at {folder} is incomplete: it has no {name} folder")


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Turns whatever is wrong with a folder into one line that names it."""
    _check_index(folder)
    for path in folder.glob("*/*.safetensors"):
        try:
            safe_open(path, "pt")
        except SafetensorError:
            raise ValueError(f"{path} is damaged or cut off") from None
    # Loading takes a blink, so diffusers' progress bar would only be noise.
    shows_progress = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"cannot open the model at {folder}: {error}") from error
    finally:
        if shows_progress:
            logging.enable_progress_bar()


def check_complete(components: dict[str, Any]) -> None:
    """diffusers only logs a warning for a weight that the file lacks."""
    for name, part in components.items():
        if isinstance(part, nn.Module) and any(p.is_meta for p in part.parameters()):
            raise ValueError(f"some of the {name}'s weights are missing")


def in_float16(components: dict[str, Any]) -> dict[str, Any]:
    return {
        name: copy.deepcopy(part).half() if isinstance(part, nn.Module) else part
        for name, part in components.items()
    }


@contextmanager
def saving(folder: Path, card: str) -> Iterator[str]:
    """Yields a scratch folder. No old file is replaced until every new one is written whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(UNFINISHED, ".", folder) as scratch:
        yield scratch
        staged = Path(scratch)
        if not (folder / CARD).exists():
            (staged / CARD).write_text(card, encoding="utf-8")
        for path in staged.rglob("*.json"):
            settings = _read_json(path)
            settings.pop("_name_or_path", None)  # where a model was loaded from is private
            path.write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n")
        names = [path.relative_to(staged) for path in staged.rglob("*") if path.is_file()]
        for name in sorted(names, key=lambda name: name.name == INDEX):
            (folder / name).parent.mkdir(exist_ok=True)
            os.replace(staged / name, folder / name)
    if not any(name.name.count(".") > 1 for name in names):
        for shards in folder.glob("*/diffusion_pytorch_model.safetensors.index.json"):
            shards.unlink()  # left by a sharded save, it would win over the new weights
