"""The Hugging Face Hub: fetching models, and uploading them and the web app."""

import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any

import huggingface_hub

from .storage import BUNDLED, CARD, INDEX

DISTRIBUTION = "sketchflow-vector"
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
MODEL_FILES = [INDEX, "*/*config.json", "*/diffusion_pytorch_model*.safetensors*"]
DOWNLOAD_OPTIONS = ("revision", "cache_dir", "token", "local_files_only", "force_download")
UPLOAD_OPTIONS = ("repo_id", "commit_message", "private", "token", "create_pr")

MODEL_CARD = """\
---
library_name: diffusers
tags:
- sketchflow
- text-to-sketch
- svg
---

# SketchFlow model

Turns words or a picture into a vector sketch, stroke by stroke. A flow prior carries a CLIP text
embedding to a sketch embedding, and a diffusion decoder turns that into 256 pen points.

With SketchFlow installed:

```python
from sketchflow import SketchFlowPipeline

pipe = SketchFlowPipeline.from_pretrained("this model's folder or Hub id")
pipe({example!r}).sketches[0].save("sketch.svg")
```

It knows {count:,} labels, listed in `prior/config.json`. Other prompts borrow from the labels
nearest to them, and often miss. CLIP is fetched on first use and is not stored here.

## Trained on

{sources}
"""

SPACE_CARD = """\
---
title: SketchFlow
emoji: ✏️
sdk: gradio
sdk_version: {gradio}
python_version: "3.12"
app_file: app.py
---

Words or a photo in, a hand-drawn vector sketch out. The model's card is in `sketchflow/weights`.
"""
SPACE_APP = "from sketchflow.ui import serve\n\nserve()\n"


def locate(name: str | PathLike | None, options: Mapping[str, Any]) -> Path:
    """The folder that holds a model, downloading it if `name` is a Hub id."""
    if name is None or name == "default":
        return BUNDLED
    if not isinstance(name, str) or Path(name).exists() or not HUB_ID.fullmatch(name):
        return Path(name).expanduser()
    passed = {key: options[key] for key in DOWNLOAD_OPTIONS if key in options}
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=MODEL_FILES, **passed))
    except OSError as error:
        reason = str(error).strip().splitlines()[0]
        raise ValueError(
            f"{name} is neither a folder nor a Hub model in reach: {reason}"
        ) from error


def model_card(config: Mapping[str, Any], labels: Sequence[str]) -> str:
    sources = "\n".join(f"- {source}" for source in config["trained_on"]) or "Not recorded."
    example = "cat" if "cat" in labels or not labels else labels[0]
    return MODEL_CARD.format(example=example, count=len(labels), sources=sources)


def requirements() -> list[str]:
    return [line for line in metadata.requires(DISTRIBUTION) or [] if "extra ==" not in line]


def _upload(
    folder: str,
    repo_id: str,
    repo_type: str,
    private: bool | None = None,
    token: str | None = None,
    commit_message: str | None = None,
    create_pr: bool = False,
) -> str:
    api = huggingface_hub.HfApi(token=token)
    sdk = "gradio" if repo_type == "space" else None
    try:
        repo = api.create_repo(
            repo_id, repo_type=repo_type, private=private, exist_ok=True, space_sdk=sdk
        )
        commit = api.upload_folder(
            folder_path=folder,
            repo_id=repo.repo_id,
            repo_type=repo_type,
            commit_message=commit_message,
            create_pr=create_pr,
            delete_patterns="*/diffusion_pytorch_model*",
        )
    except huggingface_hub.utils.httpx.TransportError as error:
        raise ConnectionError(f"cannot reach {api.endpoint}: {error}") from error
    return commit.commit_url


def upload_model(
    save: Callable[..., None], repo_id: str, card: Path | None = None, **kwargs: Any
) -> str:
    """Saves afresh, so that checkpoints, logs and local paths stay behind."""
    options = {name: kwargs.pop(name) for name in UPLOAD_OPTIONS if name in kwargs}
    with tempfile.TemporaryDirectory() as folder:
        save(folder, **kwargs)
        if card and card.is_file():
            shutil.copyfile(card, Path(folder) / CARD)
        return _upload(folder, repo_id, "model", **options)


def upload_space(save: Callable[..., None], repo_id: str, **options: Any) -> str:
    """The Space carries this package's source, with the model as its bundled one."""
    with tempfile.TemporaryDirectory() as folder:
        space = Path(folder)
        unwanted = shutil.ignore_patterns("__pycache__", BUNDLED.name)
        shutil.copytree(BUNDLED.parent, space / "sketchflow", ignore=unwanted)
        save(space / "sketchflow" / BUNDLED.name, half=True)
        card = SPACE_CARD.format(gradio=metadata.version("gradio"))
        (space / CARD).write_text(card, encoding="utf-8")
        (space / "app.py").write_text(SPACE_APP)
        (space / "requirements.txt").write_text("\n".join(requirements()) + "\n")
        return _upload(folder, repo_id, "space", **options)
