"""Train or fine-tune a SketchFlow model.

    accelerate launch train/train.py --data sketches_svg.zip --init default --output my-model
    accelerate launch train/train.py --data quickdraw --preset gpu --minutes 60 --output model

Run the same command again to resume a run that was stopped.
"""

import argparse
import hashlib
import json
import math
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil
import torch
from accelerate import Accelerator, InitProcessGroupKwargs

import checkpoint
from checkpoint import Position
from loop import Plan, fit
from presets import PRESETS, Recipe
from sketchflow import SketchFlowPipeline
from sketchflow.cli.arguments import Parser, positive, seed
from sketchflow.data.download import CREDITS
from sketchflow.data.migration import UNKNOWN_SOURCE
from sketchflow.data.prepare import prepared_folder
from sketchflow.data.prepared import PreparedSet
from sketchflow.errors import one_line_errors
from sketchflow.files import holds_files, only_writer
from sketchflow.networks.precision import has_fast_bfloat16
from task import Task
from text_task import TextTask
from tracer_task import RefinerTask, TracerTask

TRACING = {"tracer": TracerTask, "refiner": RefinerTask}
NETWORKS = ("prior", "decoder", "planner", *TRACING)
MIN_STEPS = 300


def above_zero(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be more than 0, not {text}")
    return float(text)


def assignment(text: str) -> tuple[str, Any]:
    name, _, value = text.rpartition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be like name=2, not {text!r}") from None


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--data", required=True, help="a prepared set, or anything `sketchflow prepare` reads")
    add("--output", required=True, type=Path, help="a new folder, or that of a run to resume")
    add("--init", help="weights to go on from: default, a folder or a Hub id")
    add(
        "--preset",
        choices=PRESETS,
        help="default: fine-tune with --init, else strokes or strokes-gpu",
    )
    add(
        "--whole-style",
        action="store_const",
        dest="preset",
        const="whole-style",
        help="move every word to your style",
    )
    add("--only", choices=NETWORKS, help="default: prior and decoder, whose part the planner is")
    add("--steps", type=positive, help="stop after this many steps")
    add("--minutes", type=above_zero, help="stop after this much training time")
    add("--batch-size", type=positive, help="over all processes")
    add("--mix", nargs="+", type=assignment, metavar="SOURCE=WEIGHT", help="default: by size")
    add("--learning-rate", type=above_zero, help="AdamW's; Muon's keeps its ratio to it")
    add("--set", nargs="+", type=assignment, metavar="NAME=VALUE", help="any value in presets.py")
    add("--compile", action="store_true", help="a faster decoder; needs a C++ compiler")
    add("--save-minutes", type=above_zero, default=5, help="between checkpoints (default: 5)")
    add("--seed", type=seed, default=0)
    add("--tracker", default="tensorboard", help="an accelerate tracker, or none")
    return parser.parse_args(arguments)


def thread_count() -> int:
    """Launchers set OMP_NUM_THREADS to 1, so the user's own wish is in the launcher's process."""
    launched = "ACCELERATE_MIXED_PRECISION" in os.environ or "TORCHELASTIC_RUN_ID" in os.environ
    environment = psutil.Process(os.getppid()).environ() if launched else os.environ
    if (asked := environment.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = min(psutil.cpu_count(logical=False) or 1, usable or 1)
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def start_accelerator(options: argparse.Namespace) -> Accelerator:
    on_gpu = torch.cuda.is_available()
    # Launched with --num_processes on a CPU, the processes only find each other this way.
    shares_cpus = not on_gpu and int(os.environ.get("WORLD_SIZE", 1)) > 1
    fast = has_fast_bfloat16("cuda" if on_gpu else "cpu")
    accelerator = Accelerator(
        cpu=shares_cpus,
        mixed_precision="bf16" if fast else "fp16" if on_gpu else "no",
        log_with=None if options.tracker == "none" else options.tracker,
        project_dir=options.output,
        # The others wait while one process prepares the data.
        kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(days=1))],
    )
    torch.set_num_threads(thread_count())
    return accelerator


def build_task(options: argparse.Namespace, recipe: Recipe) -> Task:
    torch.manual_seed(options.seed)
    start = SketchFlowPipeline.from_pretrained(options.init) if options.init else None
    if options.only in TRACING:
        if start is None:
            raise ValueError(f"the {options.only} joins a text model: name one with --init")
        task: Task = TRACING[options.only](start, Path(options.data), recipe)
    else:
        folder = prepared_folder(options.data, start and start.clip)
        task = TextTask(start, PreparedSet(folder), recipe, options.only)
    names = data.sources if isinstance(data := task.data, PreparedSet) else [UNKNOWN_SOURCE]
    own = Path(options.data).resolve().name
    credited = (CREDITS.get(name, own if name == UNKNOWN_SOURCE else name) for name in names)
    sources = [*task.pipe.config["trained_on"], *credited]
    task.pipe.register_to_config(trained_on=list(dict.fromkeys(sources)))
    return task


def training_rows(task: Task) -> int:
    return int((~task.data.held_out).sum())


def default_steps(task: Task) -> int:
    recipe = task.recipe
    if recipe.max_epochs is None:
        return recipe.steps
    return min(
        recipe.steps, max(MIN_STEPS, recipe.max_epochs * training_rows(task) // recipe.batch_size)
    )


def describe(options: argparse.Namespace, task: Task) -> dict[str, Any]:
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
        "recipe": json.loads(json.dumps(asdict(task.recipe))),
    }


def find_position(plan: Plan, run: dict[str, Any]) -> Position:
    path = plan.output / checkpoint.NAME
    if not path.exists():
        return Position(run)
    position = checkpoint.read_position(path)
    if not position.step:
        return Position(run)
    if changed := [name for name in run if name != "recipe" and position.run[name] != run[name]]:
        raise ValueError(
            f"{plan.output} holds a run with another --{changed[0]}: choose a new --output"
        )
    for name, value in position.run.get("recipe", {}).items():
        if value != run["recipe"].get(name):
            raise ValueError(
                f"{plan.output} holds a run whose {name} was {value}, "
                f"not {run['recipe'].get(name)}: choose a new --output"
            )
    position.run = run
    if plan.progress(position) == 1:
        raise ValueError(
            f"the run in {plan.output} finished at step {position.step}: "
            "choose a new --output, or raise --steps or --minutes to go on"
        )
    return position


def chosen_recipe(options: argparse.Namespace, on_gpu: bool) -> Recipe:
    from_scratch = "strokes-gpu" if on_gpu else "strokes"
    usual = "tracer" if options.only in TRACING else "fine-tune" if options.init else from_scratch
    options.preset = options.preset or ("planner" if options.only == "planner" else usual)
    changes = dict(options.set or ())
    if options.batch_size:
        changes["batch_size"] = options.batch_size
    if options.mix:
        changes["mix"] = dict(options.mix)
    return PRESETS[options.preset].changed(changes, options.learning_rate)


def run(options: argparse.Namespace, accelerator: Accelerator) -> None:
    output: Path = options.output
    recipe = chosen_recipe(options, accelerator.device.type == "cuda")
    with accelerator.local_main_process_first():
        task = build_task(options, recipe)
    steps = options.steps or (math.inf if options.minutes else default_steps(task))
    plan = Plan(output, steps, options.minutes or math.inf, options.seed, options.save_minutes)
    position = find_position(plan, describe(options, task))
    accelerator.wait_for_everyone()
    if accelerator.is_main_process and not position.step:
        # Marks the folder as this run's before anything else is written to it.
        checkpoint.save(output / checkpoint.NAME, position, torch.nn.Module(), [])
    accelerator.init_trackers("logs")
    accelerator.print(
        f"Training {' and '.join(task.networks)} on {training_rows(task):,} drawings from step "
        f"{position.step}: preset {options.preset}, {accelerator.num_processes} process(es) "
        f"of {torch.get_num_threads()} thread(s)"
    )
    fit(task, plan, position, accelerator, options.compile)
    accelerator.end_training()


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    output: Path = options.output
    if not (output / checkpoint.NAME).exists() and (output.is_file() or holds_files(output)):
        raise ValueError(f"{output} exists and holds no run to resume: choose a new --output")
    accelerator = start_accelerator(options)
    with only_writer(output) if accelerator.is_main_process else nullcontext():
        run(options, accelerator)


if __name__ == "__main__":
    with one_line_errors("train.py"):
        main()
