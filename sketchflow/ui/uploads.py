"""Visitors' pictures, decoded by our own reader so that every format and error is handled alike."""

from pathlib import Path
from typing import Any

import gradio as gr
from gradio.utils import get_upload_folder
from PIL import Image

from ..data.pictures import read_picture
from .studio import plain_errors


@plain_errors()
def read_upload(path: object) -> Image.Image:
    if not isinstance(path, str):
        raise ValueError("add a picture first")
    if not Path(path).resolve().is_relative_to(Path(get_upload_folder()).resolve()):
        raise ValueError("the picture must be uploaded")
    try:
        return read_picture(path)
    except ValueError as error:
        raise ValueError(str(error).replace(path, "this file")) from None


def picture_input(label: str, **options: Any) -> gr.Image:
    """Hands its handler the uploaded file's path, untouched."""
    component: Any = gr.Image(
        label=label, sources=["upload", "clipboard", "webcam"], buttons=[], **options
    )
    component.preprocess = lambda payload: payload and payload.path
    return component
