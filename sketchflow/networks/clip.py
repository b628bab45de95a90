"""CLIP, fetched by open_clip on first use, one half at a time, and never saved with a model."""

import copy
import threading
from collections.abc import Sequence
from functools import cache
from os import PathLike
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
import torch
from diffusers.configuration_utils import ConfigMixin, register_to_config
from diffusers.models.modeling_utils import ModelMixin
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional as F

from ..sketch.geometry import Stroke
from ..sketch.render import render
from .precision import fast_precision, has_fast_bfloat16

IMAGE_SIZE = 224
MAX_TOKENS = 75
BATCH = 48
MEAN = (0.48145466, 0.4578275, 0.40821073)
DEVIATION = (0.26862954, 0.26130258, 0.27577711)

_loading = threading.Lock()
# Encoders share their halves, whose memory goes back with the last encoder that used them.
_loaded = WeakValueDictionary[tuple[str, str, str], nn.Module]()


def _load_half(half: str, name: str, pretrained: str) -> nn.Module:
    import open_clip  # takes a second, which known categories never need to spend

    source = open_clip.get_pretrained_cfg(name, pretrained)
    if not source:
        raise ValueError(f"open_clip has no model {name!r} with weights {pretrained!r}")
    config = open_clip.get_model_config(name)
    with torch.device("meta"):
        model = open_clip.CustomTextCLIP(**config)
    tower = getattr(model, half)
    if half == "text":
        tower.attn_mask = tower.build_causal_mask()
    prefix = "visual." if half == "visual" else ""
    with safe_open(open_clip.pretrained.download_pretrained(source), "pt") as file:
        weights = {key: file.get_tensor(prefix + key) for key in tower.state_dict()}
    tower.load_state_dict(weights, assign=True)
    if half == "visual" and has_fast_bfloat16("cpu"):
        tower.transformer.to(torch.bfloat16)
    return tower.eval().requires_grad_(False)


@cache
def _tokenizer(name: str) -> Any:
    import open_clip

    return open_clip.get_tokenizer(name)


class ClipEncoder(ModelMixin, ConfigMixin):
    """Unit-length embeddings. OpenAI's weights need the `-quickgelu` architecture."""

    @register_to_config
    def __init__(self, name: str = "ViT-B-32-quickgelu", pretrained: str = "openai") -> None:
        super().__init__()
        self.name, self.pretrained = name, pretrained
        # The halves are shared between instances, so this alone follows `.to(device)`.
        self.register_buffer("placement", torch.zeros(1), persistent=False)
        self.halves: dict[str, nn.Module] = {}
        self.copies: dict[str, nn.Module] = {}  # of the halves, on a device other than the CPU

    @classmethod
    def from_pretrained(cls, path: str | PathLike, **_: Any) -> Self:  # type: ignore[override]
        return cls.from_config(cls.load_config(path)).eval()

    def save_pretrained(self, path: str | PathLike, **_: Any) -> None:  # type: ignore[override]
        self.save_config(path)

    @property
    def identity(self) -> str:
        return f"{self.name}/{self.pretrained}"

    def _half(self, half: str) -> nn.Module:
        with _loading:
            key = half, self.name, self.pretrained
            shared = self.halves[half] = _loaded[key] = _loaded.get(key) or _load_half(*key)
            if self.device.type != "cpu" and half not in self.copies:
                self.copies[half] = copy.deepcopy(shared).to(self.device, torch.float32)
            return self.copies.get(half, shared)

    def _apply(self, *arguments: Any, **options: Any) -> Self:
        self.copies.clear()  # every move goes through here, and must free the old device
        return super()._apply(*arguments, **options)

    def tokenize(self, text: str) -> list[int]:
        # Written out, the markers would be taken for real ones and end the text early.
        tokenizer = _tokenizer(self.name)
        markers = (tokenizer.sot_token_id, tokenizer.eot_token_id)
        return [token for token in tokenizer.encode(text) if token not in markers]

    @torch.no_grad()
    def encode_text(self, texts: Sequence[str]) -> Tensor:
        tokenizer = _tokenizer(self.name)
        rows = []
        for text in texts:
            tokens = self.tokenize(text)
            if len(tokens) > MAX_TOKENS:
                raise ValueError(
                    f"the prompt that starts {text[:30]!r} is too long: at most about 60 words fit"
                )
            rows.append(torch.tensor([tokenizer.sot_token_id, *tokens, tokenizer.eot_token_id]))
        tower = self._half("text")
        # Attention is causal, so padding only to the longest text changes nothing.
        batches = (
            nn.utils.rnn.pad_sequence(rows[start : start + BATCH], batch_first=True)
            for start in range(0, len(rows), BATCH)
        )
        return F.normalize(torch.cat([tower(batch.to(self.device)) for batch in batches]), dim=-1)

    @torch.no_grad()
    def encode_pixels(self, pixels: np.ndarray) -> Tensor:
        """uint8 pictures: (n, 224, 224, 3), or (n, 224, 224, 1) for grey."""
        x = torch.tensor(pixels, device=self.device).permute(0, 3, 1, 2) / 255
        x = (x - x.new_tensor(MEAN)[:, None, None]) / x.new_tensor(DEVIATION)[:, None, None]
        tower = self._half("visual")
        with fast_precision(self.device):
            return F.normalize(tower(x).float(), dim=-1)

    def encode_drawings(self, drawings: Sequence[Sequence[Stroke]]) -> Tensor:
        batches = (drawings[start : start + BATCH] for start in range(0, len(drawings), BATCH))
        return torch.cat(
            [
                self.encode_pixels(np.stack([render(d, IMAGE_SIZE) for d in batch])[..., None])
                for batch in batches
            ]
        )
