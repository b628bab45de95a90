"""`train.py` with a tiny preset. As a script, it also records what each process saw and learned."""

import hashlib
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "train"))

import train  # noqa: E402
from presets import CPU, PRESETS  # noqa: E402

PRESETS["tiny"] = replace(
    CPU,
    decoder=CPU.decoder
    | {"patch_size": 16, "widths": (64,), "layouts": ("ct",), "heads": (2,), "condition_width": 32},
    prior={"width": 64, "depth": 1, "condition_width": 16},
    tracer={"width": 32, "depth": 1},
    batch_size=32,
    warmup_steps=5,
    average_decay=0.9,
)


def run(data, output, *options):
    train.main(
        ["--data", str(data), "--output", str(output), "--preset", "tiny", *map(str, options)]
    )


if __name__ == "__main__":
    fit, seen = train.fit, []

    def recording_fit(task, plan, position, accelerator):
        task.register_forward_pre_hook(
            lambda _, inputs: seen.append(float(inputs[0]["points"].sum()))
        )
        fit(task, plan, position, accelerator)
        weights = b"".join(p.detach().numpy().tobytes() for p in task.parameters())
        record = {"seen": seen[:3], "weights": hashlib.sha256(weights).hexdigest()}
        (plan.output / f"rank-{os.environ['RANK']}.txt").write_text(json.dumps(record))

    train.fit = recording_fit
    run(*sys.argv[1:])
