"""Training the flow prior and the decoder on labelled drawings."""

import torch
from diffusers import DDPMScheduler, FlowMatchHeunDiscreteScheduler
from PIL import Image
from torch import Generator, Tensor

from augment import blur_condition
from examples import Examples
from presets import Recipe
from rehearsal import Rehearsal
from sketchflow import SketchFlowPipeline
from sketchflow.data.prepared import BARE, PHOTO, PreparedSet
from sketchflow.data.statistics import Statistics
from sketchflow.decoders.base import Condition
from sketchflow.decoders.loss import denoising_loss, draw_timesteps
from sketchflow.decoders.points.network import HybridDecoder
from sketchflow.decoders.ruling import is_ruled
from sketchflow.decoders.strokes.network import StrokeDecoder
from sketchflow.networks.clip import ClipEncoder
from sketchflow.noise import gaussian, seeded
from sketchflow.prior.gmm import draw_start
from sketchflow.prior.loss import couple, flow_loss
from sketchflow.prior.network import FlowPrior
from sketchflow.sketch.sheet import contact_sheet
from task import Batch, Task

DECODERS = {"points": HybridDecoder, "strokes": StrokeDecoder}
TRAINED = {
    None: ["prior", "decoder"],
    "prior": ["prior"],
    "decoder": ["decoder"],
    "planner": ["decoder"],
}
SAMPLED_LABELS = 32
STYLE_EXAMPLES = 1000
COMMON_DRAWINGS = 100


def new_pipeline(recipe: Recipe, data: PreparedSet, stats: Statistics) -> SketchFlowPipeline:
    prior = FlowPrior(**recipe.prior)
    prior.text_mean.copy_(data.phrasings[:, BARE].mean(dim=0))
    prior.sketch_mean.copy_(stats.mean)
    prior.spread.fill_(stats.spread)
    return SketchFlowPipeline(
        clip=ClipEncoder(*data.encoder.split("/")),
        prior=prior,
        decoder=DECODERS[recipe.decoder_kind](**recipe.decoder),
        prior_scheduler=FlowMatchHeunDiscreteScheduler(),
        scheduler=DDPMScheduler(beta_schedule="squaredcos_cap_v2", **recipe.scheduler),
        **recipe.sampling,
    )


def with_anchors(prior: FlowPrior, data: PreparedSet, stats: Statistics) -> FlowPrior:
    """The same prior, knowing the labels that it is about to be trained on too."""
    known = set(prior.labels)
    new = [i for i, label in enumerate(data.labels) if stats.counts[i] and label not in known]
    settings = {key: value for key, value in prior.config.items() if not key.startswith("_")}
    settings["labels"] = prior.labels + [data.labels[i] for i in new]
    settings["weak_labels"] = sorted(set(settings["weak_labels"]) - set(data.labels))
    common = [data.labels[i] for i in (stats.counts >= COMMON_DRAWINGS).nonzero()[:, 0]]
    settings["common_labels"] = sorted(set(settings["common_labels"]) - set(data.labels)) + common
    extended = FlowPrior(**settings)
    anchors = {
        "anchors": torch.cat([prior.anchors, data.phrasings[new, BARE]]),
        "photo_anchors": torch.cat([prior.photo_anchors, data.phrasings[new, PHOTO]]),
        "typical_ink": torch.cat([prior.typical_ink, stats.typical_ink[new]]),
    }
    extended.load_state_dict(prior.state_dict() | anchors)
    return extended


class TextTask(Task):
    data: PreparedSet
    columns = ("embedding",)

    def __init__(
        self,
        start: SketchFlowPipeline | None,
        data: PreparedSet,
        recipe: Recipe,
        only: str | None = None,
    ) -> None:
        stats = Statistics(data)
        pipe = start or new_pipeline(recipe, data, stats)
        data.check_encoder(pipe.clip.identity)
        rehearsal = (
            Rehearsal(start, set(data.labels), recipe) if start and recipe.rehearsal else None
        )
        pipe.register_modules(prior=with_anchors(pipe.prior, data, stats))
        super().__init__(pipe, data, recipe, TRAINED[only])
        self.rehearsal = None if rehearsal is None or rehearsal.is_empty else rehearsal
        self.stats, self.weights = stats, stats.weights(recipe.mix)
        self.means, self.texts = stats.group_means, data.phrasings[:, BARE]
        self.distortions = torch.tensor(
            [recipe.icon_distortion if s == "icons" else recipe.distortion for s in data.sources]
        )
        self.denoises = only != "planner"
        if recipe.planner_frozen and not self.denoises:
            raise ValueError("with planner_frozen, --only planner leaves nothing to train")
        if isinstance(pipe.decoder, StrokeDecoder):
            pipe.decoder.requires_grad_(self.denoises)
            pipe.decoder.planner.requires_grad_(not recipe.planner_frozen)
        elif not self.denoises:
            raise ValueError("this model's decoder has no planner")
        if "decoder" in self.networks:
            self.examples = Examples(data, pipe.decoder)
            if isinstance(pipe.decoder, HybridDecoder):
                points, _ = self.examples.batch(data.sample_rows(STYLE_EXAMPLES))
                pipe.register_to_config(ruled=is_ruled(points.numpy()))

    def keep_data_on(self, device: torch.device) -> None:
        super().keep_data_on(device)
        self.means, self.texts = self.means.to(device), self.texts.to(device)
        if "decoder" in self.networks:
            self.examples.keep_on(device)

    def _batch(self, decoder_rows: Tensor, condition_rows: Tensor, prior_rows: Tensor) -> Batch:
        data, batch = self.data, {}
        if "decoder" in self.networks:
            batch["examples"], batch["lengths"] = self.examples.batch(decoder_rows)
            batch["distortion"] = self.distortions[data.source_ids[decoder_rows]]
            batch["embedding"] = data.rows("embedding", condition_rows).float()
            batch["mean"] = self.means[self.stats.groups[decoder_rows]]
            batch["text"] = self.texts[data.label_ids[decoder_rows]]
        if "prior" in self.networks:
            batch["target"] = data.rows("embedding", prior_rows).float()
            batch["anchor"] = self.texts[data.label_ids[prior_rows]]
        return batch

    def training_batch(self, size: int, progress: float, rng: Generator) -> Batch:
        recipe, draw = self.recipe, self.stats.draw
        runs = max(1, size // recipe.coupling_size)
        preference = recipe.decoder_preference + progress * recipe.preference_rise
        rows, strangers = draw(self.weights, size, 2, preference, rng).view(size, 2).T.contiguous()
        return self._batch(
            rows,
            strangers.where(torch.rand(size, generator=rng) < recipe.stranger_share, rows),
            draw(self.weights, runs, recipe.coupling_size, recipe.prior_preference, rng),
        )

    def validation_batch(self, rows: Tensor) -> Batch:
        return self._batch(rows, rows, rows)

    def forward(self, batch: Batch, rng: Generator) -> dict[str, Tensor]:
        losses = {"prior": self._prior_loss(batch, rng)} if "prior" in self.networks else {}
        if "decoder" in self.networks:
            losses |= self._decoder_losses(batch, rng)
        if self.rehearsal and self.training:
            losses |= self.rehearsal.losses(self.pipe, list(self.networks), rng)
        return losses

    def _prior_loss(self, batch: Batch, rng: Generator) -> Tensor:
        prior, recipe = self.pipe.prior, self.recipe
        noise = gaussian(rng, *batch["anchor"].shape)
        sigma = prior.config["sigma"] * (recipe.sigma_spread * gaussian(rng, len(noise))).exp()
        z0 = draw_start(prior, batch["anchor"], sigma, noise)
        z1 = prior.standardise_sketch(batch["target"])
        z1 = couple(noise, z1, recipe.coupling_size if self.training else 1)
        return flow_loss(prior, z0, z1, sigma, recipe.velocity_penalty, rng, recipe.flow_time_power)

    def _decoder_losses(self, batch: Batch, rng: Generator) -> dict[str, Tensor]:
        prior, decoder, scheduler = self.pipe.prior, self.pipe.decoder, self.pipe.scheduler
        recipe, mean = self.recipe, prior.standardise_sketch(batch["mean"])
        condition = Condition(
            prior.standardise_sketch(batch["embedding"]), prior.standardise_text(batch["text"])
        )
        if self.training:
            condition = blur_condition(condition, mean, recipe, rng)
        distortion = batch["distortion"] * self.training
        begun = recipe.completion_share * self.training
        canvas = decoder.training_canvas(
            batch["examples"], batch["lengths"], distortion, begun, rng
        )
        losses = {} if recipe.planner_frozen else decoder.extra_losses(condition, canvas)
        if self.denoises:
            t = draw_timesteps(len(mean), len(scheduler), recipe.noise_logits, rng)
            losses["decoder"] = denoising_loss(decoder, scheduler, canvas, condition, t, rng)
        return losses

    def samples(self) -> Image.Image:
        labels = [self.data.labels[i] for i in self.stats.counts.nonzero()[:, 0]]
        prompts = [labels[i * len(labels) // SAMPLED_LABELS] for i in range(SAMPLED_LABELS)]
        sketches = self.pipe(prompts, generator=seeded(0)).sketches
        return contact_sheet(sketches, prompts)
