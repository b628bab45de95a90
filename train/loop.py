"""The training loop, for any task."""

import copy
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Generator, nn
from tqdm import tqdm

import checkpoint
from checkpoint import Position
from optimizers import build_optimizers, set_rates
from report import report
from sketchflow.files import remove_unfinished
from task import Task

LOG_EVERY = 20


@dataclass(frozen=True)
class Plan:
    """The run ends at `steps` or after `minutes`, whichever comes first."""

    output: Path
    steps: float
    minutes: float
    seed: int
    save_minutes: float

    def progress(self, position: Position) -> float:
        return min(1, max(position.step / self.steps, position.seconds / 60 / self.minutes))


def step_generators(seed: int, step: int, accelerator: Accelerator) -> tuple[Generator, Generator]:
    """For picking rows and for noise. Derived afresh, so a resumed run repeats them exactly."""
    rows, noise = np.random.SeedSequence([seed, step, accelerator.process_index]).generate_state(2)
    return Generator().manual_seed(int(rows)), Generator(accelerator.device).manual_seed(int(noise))


def fit(task: Task, plan: Plan, position: Position, accelerator: Accelerator) -> None:
    recipe, device = task.recipe, accelerator.device
    task.pipe.to(device)
    average = copy.deepcopy(task.networks)
    weights = nn.ModuleDict({"live": task.networks, "average": average})
    optimizers = build_optimizers(task.networks, recipe)
    path = plan.output / checkpoint.NAME
    if accelerator.is_main_process:
        remove_unfinished(plan.output)
    if position.step:
        checkpoint.load(path, weights, optimizers)
    if recipe.data_on_device:
        task.data.keep_on(device, task.columns)
    model = accelerator.prepare(task.train())
    batch_size = max(1, recipe.batch_size // accelerator.num_processes)

    bar = tqdm(
        total=1,
        initial=plan.progress(position),
        disable=not accelerator.is_main_process,
        bar_format="{percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left{postfix}",
        mininterval=2,
        smoothing=0.02,
    )
    started, saved_at = time.monotonic() - position.seconds, position.seconds
    totals: dict[str, float] = defaultdict(float)
    while (progress := plan.progress(position)) < 1:
        row_rng, noise_rng = step_generators(plan.seed, position.step, accelerator)
        asked = time.monotonic()
        batch = {k: v.to(device) for k, v in task.training_batch(batch_size, row_rng).items()}
        waited = time.monotonic() - asked
        losses = model(batch, noise_rng)
        accelerator.backward(sum(losses.values()))
        # Gradients are shared by now, so every process stops here together.
        norms = [nn.utils.clip_grad_norm_(net.parameters(), 1.0) for net in task.networks.values()]
        if not torch.stack(norms).isfinite().all():
            raise FloatingPointError(
                f"the loss is not finite at step {position.step + 1}; {path} is the last good state"
            )
        set_rates(optimizers, recipe, position.step, progress)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        with torch.no_grad():
            decay = min(recipe.average_decay, position.step / (position.step + 10))
            for mean, live in zip(average.parameters(), task.parameters(), strict=True):
                mean.lerp_(live, 1 - decay)

        position.step += 1
        # One clock for all processes, or they would disagree on when to stop.
        clock = torch.tensor(time.monotonic() - started, device=device)
        position.seconds = float(accelerator.reduce(clock, "mean"))
        totals["share_of_time_waiting_for_data"] += waited / (time.monotonic() - asked)
        for name, loss in losses.items():
            totals[f"loss/{name}"] += loss.item()
        if position.step % LOG_EVERY == 0:
            means = {name: total / LOG_EVERY for name, total in totals.items()}
            accelerator.log(means, position.step)
            shown = {name: f"{means[f'loss/{name}']:.4f}" for name in losses}
            bar.set_postfix(shown, step=position.step, refresh=False)
            totals.clear()
        bar.update(plan.progress(position) - bar.n)
        if position.seconds - saved_at >= 60 * plan.save_minutes or plan.progress(position) == 1:
            saved_at = position.seconds
            if accelerator.is_main_process:
                # The model goes first: a finished checkpoint promises a finished model.
                report(task, average, plan.output, position.step, accelerator)
                checkpoint.save(path, position, weights, optimizers)
    bar.close()
    accelerator.wait_for_everyone()
