"""Model folders: which are bundled, and writing one safely."""

import copy
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import nn

from ..files import UNFINISHED
from .card import CARD, is_as_generated

FORMAT_VERSION = 2
WEIGHTS = Path(__file__).parents[1] / "weights"
BUNDLED = {
    "default": WEIGHTS / "strokes",
    "hybrid": WEIGHTS / "hybrid",
    "strokes": WEIGHTS / "strokes",
}
INDEX = "model_index.json"


def read_json(path: Path) -> dict:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise ValueError(f"{path} is damaged: it is not a JSON object")
    return content


def check_finite(components: Mapping[str, Any]) -> None:
    for name, part in components.items():
        tensors = part.state_dict().values() if isinstance(part, nn.Module) else ()
        if not all(bound.isfinite() for t in tensors if t.numel() for bound in t.aminmax()):
            raise ValueError(f"some of the {name}'s weights are not finite: its training diverged")


def in_float16(components: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of those that have weights to save, which CLIP has not."""
    return {
        name: nn.Module.half(copy.deepcopy(part))
        for name, part in components.items()
        if isinstance(part, nn.Module) and part.state_dict()
    }


def is_weights(name: str, variant: str | None) -> bool:
    """Whether a file holds this variant's weights, whole or sharded, or their index."""
    tag = re.escape(f".{variant}") if variant else ""
    endings = rf"{tag}(-\d+-of-\d+)?\.safetensors|\.safetensors\.index{tag}\.json"
    return bool(re.fullmatch(f"diffusion_pytorch_model({endings})", name))


@contextmanager
def saving(folder: Path, card: str, variant: str | None) -> Iterator[str]:
    """Yields a scratch folder. No old file is replaced until every new one is written whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(UNFINISHED, ".", folder) as scratch:
        yield scratch
        staged = Path(scratch)
        if not (folder / CARD).exists() or is_as_generated((folder / CARD).read_bytes()):
            (staged / CARD).write_text(card, encoding="utf-8")
        for path in staged.rglob("*.json"):
            settings = read_json(path)
            settings.pop("_name_or_path", None)  # where a model was loaded from is private
            path.write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n")
        names = [path.relative_to(staged) for path in staged.rglob("*") if path.is_file()]
        for name in sorted(names, key=lambda name: name.name == INDEX):
            (folder / name).parent.mkdir(exist_ok=True)
            if (folder / name).exists():
                shutil.copymode(folder / name, staged / name)
            os.replace(staged / name, folder / name)
    # Left by an earlier save with other sharding, these could win over the new weights.
    for part in {name.parent for name in names}:
        for path in (folder / part).iterdir():
            if is_weights(path.name, variant) and part / path.name not in names:
                path.unlink()
