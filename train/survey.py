"""Find the labels that a model draws badly, so that a prompt for one gets a notice.

python train/survey.py my-model
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from sketchflow import SketchFlowPipeline
from sketchflow.cli.arguments import Parser
from sketchflow.errors import one_line_errors
from sketchflow.files import write_bytes
from sketchflow.noise import seeded
from sketchflow.store.folders import read_json

DRAWS, LABELS_A_BATCH = 2, 48
LEAST_FAITHFUL = 0.25


def faithfulness(pipe: SketchFlowPipeline, labels: Sequence[str]) -> Tensor:
    """How like what the prior asked for each label's sketches are, by CLIP.

    Likeness to the label's name would fault good drawings of things that CLIP cannot name.
    """
    texts = pipe.encode_prompt(labels).repeat_interleave(DRAWS, dim=0)
    asked = pipe.embed_sketch(labels, DRAWS, seeded(0))
    sketches = pipe(prompt_embeds=texts, sketch_embeds=asked, generator=seeded(1)).sketches
    seen = pipe.clip.encode_drawings([sketch.strokes for sketch in sketches])
    likeness = F.cosine_similarity(seen - pipe.prior.sketch_mean, asked - pipe.prior.sketch_mean)
    return likeness.view(-1, DRAWS).mean(dim=1)


def weak_labels(pipe: SketchFlowPipeline) -> list[str]:
    labels = pipe.prior.labels
    starts = tqdm(range(0, len(labels), LABELS_A_BATCH), "Drawing every label", delay=3)
    scores = torch.cat([faithfulness(pipe, labels[i : i + LABELS_A_BATCH]) for i in starts])
    return [label for label, score in zip(labels, scores, strict=True) if score < LEAST_FAITHFUL]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, help="a model's folder, whose prior keeps the list")
    folder = parser.parse_args(arguments).model
    device = "cuda" if torch.cuda.is_available() else "cpu"
    pipe = SketchFlowPipeline.from_pretrained(folder, device_map=device)
    pipe.prior.register_to_config(weak_labels=[])  # or each would give its notice
    weak, config = weak_labels(pipe), folder / "prior" / pipe.prior.config_name
    settings = read_json(config) | {"weak_labels": weak}
    write_bytes(config, (json.dumps(settings, indent=2, sort_keys=True) + "\n").encode())
    print(f"{len(weak):,} of {len(pipe.prior.labels):,} labels draw badly; {config} lists them")


if __name__ == "__main__":
    with one_line_errors("survey.py"):
        main()
