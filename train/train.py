"""Train or fine-tune a SketchFlow model.

    accelerate launch train/train.py --data sketches_svg.zip --init default --output my-model
    accelerate launch train/train.py --data quickdraw --preset gpu --minutes 60 --output model

Run the same command again to resume a run that was stopped.
"""

import argparse
import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import psutil
import torch
from accelerate import Accelerator, InitProcessGroupKwargs

import checkpoint
from checkpoint import Position
from loop import Plan, fit
from presets import PRESETS, Recipe
from sketchflow import SketchFlowPipeline
from sketchflow.cli import Parser, positive, seed
from sketchflow.data.prepare import prepared_folder
from sketchflow.data.prepared import PreparedSet
from sketchflow.errors import one_line_errors
from sketchflow.files import holds_files
from sketchflow.models.precision import has_fast_bfloat16
from task import Task
from text_task import TextTask
from tracer_task import RefinerTask, TracerTask

TRACING = {"tracer": TracerTask, "refiner": RefinerTask}
MIN_STEPS = 300


def minutes(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be more than 0, not {text}")
    return float(text)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--data", required=True, help="a prepared set, or anything `sketchflow prepare` reads")
    add("--output", required=True, type=Path, help="a new folder, or that of a run to resume")
    add("--init", help="weights to go on from: default, a folder or a Hub id")
    add("--preset", choices=PRESETS, help="default: fine-tune with --init, else cpu or gpu")
    add("--only", choices=("prior", "decoder", *TRACING), help="default: prior and decoder")
    add("--steps", type=positive, help="stop after this many steps")
    add("--minutes", type=minutes, help="stop after this much training time")
    add("--batch-size", type=positive, help="over all processes")
    add("--save-minutes", type=minutes, default=5, help="between checkpoints (default: 5)")
    add("--seed", type=seed, default=0)
    add("--tracker", default="tensorboard", help="an accelerate tracker, or none")
    return parser.parse_args(arguments)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_accelerator(options: argparse.Namespace) -> Accelerator:
    on_gpu = torch.cuda.is_available()
    # Launched with --num_processes on a CPU, the processes only find each other this way.
    shares_cpus = not on_gpu and int(os.environ.get("WORLD_SIZE", 1)) > 1
    accelerator = Accelerator(
        cpu=shares_cpus,
        mixed_precision="bf16" if has_fast_bfloat16("cuda" if on_gpu else "cpu") else "no",
        log_with=None if options.tracker == "none" else options.tracker,
        project_dir=options.output,
        # The others wait while one process prepares the data.
        kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(days=1))],
    )
    # `accelerate launch` would leave torch with one thread.
    cores = min(psutil.cpu_count(logical=False) or 1, usable_cores())
    torch.set_num_threads(max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
    return accelerator


def build_task(options: argparse.Namespace, recipe: Recipe) -> Task:
    torch.manual_seed(options.seed)
    start = SketchFlowPipeline.from_pretrained(options.init) if options.init else None
    if options.only in TRACING:
        if start is None:
            raise ValueError(f"the {options.only} joins a text model: name one with --init")
        task: Task = TRACING[options.only](start, Path(options.data), recipe)
    else:
        data = PreparedSet(prepared_folder(options.data, start and start.clip))
        task = TextTask(start, data, recipe, options.only)
    sources = [*task.pipe.config["trained_on"], Path(options.data).resolve().name]
    task.pipe.register_to_config(trained_on=list(dict.fromkeys(sources)))
    return task


def default_steps(task: Task) -> int:
    recipe = task.recipe
    if recipe.max_epochs is None:
        return recipe.steps
    return min(
        recipe.steps, max(MIN_STEPS, recipe.max_epochs * len(task.data) // recipe.batch_size)
    )


def describe(options: argparse.Namespace, task: Task) -> dict[str, object]:
    """What must match for a checkpoint to be this run's."""
    weights = hashlib.sha256()
    if options.init:
        for tensor in task.pipe.decoder.parameters():
            weights.update(tensor.detach().numpy().tobytes())
    return {
        "data": hashlib.sha256(task.data.keys.numpy().tobytes()).hexdigest(),
        "init": weights.hexdigest(),
        "preset": options.preset,
        "only": options.only,
        "batch-size": task.recipe.batch_size,
        "seed": options.seed,
    }


def find_position(plan: Plan, run: dict[str, object]) -> Position:
    path = plan.output / checkpoint.NAME
    if not path.exists():
        return Position(run)
    position = checkpoint.read_position(path)
    if changed := [name for name in run if position.run.get(name) != run[name]]:
        raise ValueError(
            f"{plan.output} holds a run with another --{changed[0]}: choose a new --output"
        )
    if plan.progress(position) == 1:
        raise ValueError(
            f"the run in {plan.output} finished at step {position.step}: "
            "choose a new --output, or raise --steps or --minutes to go on"
        )
    return position


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    output: Path = options.output
    if not (output / checkpoint.NAME).exists() and (output.is_file() or holds_files(output)):
        raise ValueError(f"{output} exists and holds no run to resume: choose a new --output")
    accelerator = start_accelerator(options)
    from_scratch = "gpu" if accelerator.device.type == "cuda" else "cpu"
    usual = "tracer" if options.only in TRACING else "fine-tune" if options.init else from_scratch
    options.preset = options.preset or usual
    recipe = PRESETS[options.preset]
    with accelerator.local_main_process_first():
        task = build_task(
            options, replace(recipe, batch_size=options.batch_size or recipe.batch_size)
        )
    steps = options.steps or (math.inf if options.minutes else default_steps(task))
    plan = Plan(output, steps, options.minutes or math.inf, options.seed, options.save_minutes)
    position = find_position(plan, describe(options, task))
    accelerator.wait_for_everyone()
    if accelerator.is_main_process and not position.step:
        # Marks the folder as this run's before anything else is written to it.
        output.mkdir(parents=True, exist_ok=True)
        checkpoint.save(output / checkpoint.NAME, position, torch.nn.Module(), [])
    accelerator.init_trackers("logs")
    accelerator.print(
        f"Training {' and '.join(task.networks)} on {len(task.data):,} drawings from step "
        f"{position.step}: preset {options.preset}, {accelerator.num_processes} process(es)"
    )
    fit(task, plan, position, accelerator)
    accelerator.end_training()


if __name__ == "__main__":
    with one_line_errors("train.py"):
        main()
