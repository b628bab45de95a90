"""The official QuickDraw and TU-Berlin files, by name."""

import json
import os
from pathlib import Path
from urllib.parse import quote

import requests
from tqdm import tqdm

from ..files import cache_folder, replacing
from ..storage import BUNDLED

QUICKDRAW_URL = "https://storage.googleapis.com/quickdraw_dataset/full/binary"
TU_BERLIN_URL = "https://cybertron.cg.tu-berlin.de/eitz/projects/classifysketch"


def _fetch(base: str, name: str, folder: Path) -> Path:
    url, path = f"{base}/{quote(name)}", folder / name
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with requests.get(url, stream=True, timeout=60) as reply, replacing(path) as scratch:
            reply.raise_for_status()
            if "html" in reply.headers.get("Content-Type", ""):
                raise ValueError(f"cannot download {url}: the server sent a web page")
            size = int(reply.headers.get("Content-Length", 0))
            with scratch.open("wb") as file, tqdm.wrapattr(file, "write", size, desc=name) as shown:
                for chunk in reply.iter_content(2**16):
                    shown.write(chunk)
    except requests.RequestException as error:
        raise ValueError(f"cannot download {url}: {error}") from None
    return path


def resolve(source: str) -> list[Path]:
    """A path as it is; `tu-berlin`, `quickdraw` or `quickdraw:cat,dog` through the cache."""
    name, _, wanted = source.partition(":")
    if Path(source).exists() or name not in ("tu-berlin", "quickdraw"):
        return [Path(source)]
    folder, mirror = cache_folder() / "downloads" / name, os.environ.get("SKETCHFLOW_MIRROR")
    if name == "tu-berlin":
        return [_fetch(mirror or TU_BERLIN_URL, "sketches_svg.zip", folder)]
    official = json.loads((BUNDLED / "prior" / "config.json").read_bytes())["labels"]
    spellings = {label.lower(): label for label in official}
    categories = [part.strip().lower() for part in wanted.split(",")] if wanted else list(spellings)
    if unknown := [category for category in categories if category not in spellings]:
        raise ValueError(f"QuickDraw has no category {unknown[0]!r}")
    return [_fetch(mirror or QUICKDRAW_URL, f"{spellings[c]}.bin", folder) for c in categories]
