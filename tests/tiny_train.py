"""`train.py` with a tiny preset. As a script, it also records what each process saw and learned."""

import hashlib
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "train"))

import train  # noqa: E402
from presets import CPU, PRESETS, STROKES  # noqa: E402

SHARED = ("prior", "tracer", "batch_size", "warmup_steps", "average_decay")
PRESETS["tiny-points"] = replace(
    CPU,
    decoder=CPU.decoder
    | {"patch_size": 16, "widths": (64,), "layouts": ("ct",), "heads": (2,), "condition_width": 64},
    prior={"width": 64, "depth": 1, "condition_width": 16},
    sampling={"guidance_scale": 1.0},  # so short a run barely learns to draw without a label
    tracer={"width": 32, "depth": 1},
    batch_size=32,
    adamw_rate=6e-3,
    muon_rate=1.5e-2,
    warmup_steps=5,
    average_decay=0.9,
    noise_logits=(1.5, 1.8),  # 256 points give a shape away in all but the heaviest noise
)
PRESETS["tiny"] = replace(
    STROKES,
    decoder={"width": 64, "depth": 2, "heads": 2, "hidden_width": 96}
    | {"memory_width": 64, "planner_width": 64},
    **{name: getattr(PRESETS["tiny-points"], name) for name in SHARED},
)


def run(data, output, *options):
    train.main(
        ["--data", str(data), "--output", str(output), "--preset", "tiny", *map(str, options)]
    )


if __name__ == "__main__":
    fit, seen = train.fit, []

    def recording_fit(task, plan, *others):
        task.register_forward_pre_hook(
            lambda _, inputs: seen.append(float(inputs[0]["examples"].sum()))
        )
        fit(task, plan, *others)
        weights = b"".join(p.detach().numpy().tobytes() for p in task.parameters())
        record = {"seen": seen[:3], "weights": hashlib.sha256(weights).hexdigest()}
        (plan.output / f"rank-{os.environ['RANK']}.txt").write_text(json.dumps(record))

    train.fit = recording_fit
    run(*sys.argv[1:])
