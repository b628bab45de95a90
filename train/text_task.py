"""Training the flow prior and the decoder on labelled drawings."""

import torch
from diffusers import DDPMScheduler, FlowMatchHeunDiscreteScheduler
from PIL import Image
from torch import Generator, Tensor

from augment import blur_condition, distort, give_beginnings
from losses import couple, denoising_loss, draw_timesteps, flow_loss, normal
from presets import Recipe
from sampler import LabelStatistics
from sketchflow import SketchFlowPipeline
from sketchflow.data.prepared import BARE, PHOTO, PreparedSet
from sketchflow.models.clip import ClipEncoder
from sketchflow.models.decoder import HybridDecoder
from sketchflow.models.prior import FlowPrior
from sketchflow.sketch.ruling import is_ruled
from sketchflow.sketch.sheet import contact_sheet
from task import Batch, Task

SAMPLED_LABELS = 32
STYLE_EXAMPLES = 1000


def new_pipeline(recipe: Recipe, data: PreparedSet, stats: LabelStatistics) -> SketchFlowPipeline:
    prior = FlowPrior(**recipe.prior)
    prior.text_mean.copy_(data.phrasings[:, BARE].mean(dim=0))
    prior.sketch_mean.copy_(stats.mean)
    prior.spread.fill_(stats.spread)
    return SketchFlowPipeline(
        clip=ClipEncoder(*data.encoder.split("/")),
        prior=prior,
        decoder=HybridDecoder(**recipe.decoder),
        prior_scheduler=FlowMatchHeunDiscreteScheduler(),
        scheduler=DDPMScheduler(
            beta_schedule="squaredcos_cap_v2",
            prediction_type=recipe.prediction_type,
            clip_sample_range=recipe.decoder.get("coordinate_scale", 1.0) * 1.1,
        ),
        **recipe.sampling,
    )


def with_anchors(prior: FlowPrior, data: PreparedSet, stats: LabelStatistics) -> FlowPrior:
    """The same prior, knowing the labels that it is about to be trained on too."""
    known = set(prior.labels)
    new = [i for i, label in enumerate(data.labels) if stats.counts[i] and label not in known]
    settings = {key: value for key, value in prior.config.items() if not key.startswith("_")}
    extended = FlowPrior(**settings | {"labels": prior.labels + [data.labels[i] for i in new]})
    anchors = {
        "anchors": torch.cat([prior.anchors, data.phrasings[new, BARE]]),
        "photo_anchors": torch.cat([prior.photo_anchors, data.phrasings[new, PHOTO]]),
        "typical_ink": torch.cat([prior.typical_ink, stats.typical_ink[new]]),
    }
    extended.load_state_dict(prior.state_dict() | anchors)
    return extended


class TextTask(Task):
    data: PreparedSet
    columns = ("points", "embedding")

    def __init__(
        self,
        start: SketchFlowPipeline | None,
        data: PreparedSet,
        recipe: Recipe,
        only: str | None = None,
    ) -> None:
        stats = LabelStatistics(data)
        pipe = start or new_pipeline(recipe, data, stats)
        if pipe.clip.identity != data.encoder:
            raise ValueError(
                f"the data was embedded with {data.encoder}, the model with {pipe.clip.identity}"
            )
        pipe.register_modules(prior=with_anchors(pipe.prior, data, stats))
        super().__init__(pipe, data, recipe, [only] if only else ["prior", "decoder"])
        self.stats = stats
        if "decoder" in self.networks:
            examples = data.rows("points", data.sample_rows(STYLE_EXAMPLES))
            pipe.register_to_config(ruled=is_ruled(examples.float().numpy()))

    def _batch(self, decoder_rows: Tensor, prior_rows: Tensor) -> Batch:
        data = self.data
        return {
            "points": data.rows("points", decoder_rows).float(),
            "condition": data.rows("embedding", decoder_rows).float(),
            "label_mean": self.stats.label_means[data.label_ids[decoder_rows]],
            "target": data.rows("embedding", prior_rows).float(),
            "anchor": data.phrasings[data.label_ids[prior_rows], BARE],
        }

    def training_batch(self, size: int, rng: Generator) -> Batch:
        recipe = self.recipe
        groups = max(1, size // recipe.coupling_size)
        return self._batch(
            self.stats.draw(size, 1, recipe.decoder_preference, rng),
            self.stats.draw(groups, recipe.coupling_size, recipe.prior_preference, rng),
        )

    def validation_batch(self, rows: Tensor) -> Batch:
        return self._batch(rows, rows)

    def forward(self, batch: Batch, rng: Generator) -> dict[str, Tensor]:
        losses = {"prior": self._prior_loss, "decoder": self._decoder_loss}
        return {name: losses[name](batch, rng) for name in self.networks}

    def _prior_loss(self, batch: Batch, rng: Generator) -> Tensor:
        prior, recipe = self.pipe.prior, self.recipe
        noise = normal(rng, *batch["anchor"].shape)
        sigma = recipe.sigma * (recipe.sigma_spread * normal(rng, len(noise))).exp()
        z0 = prior.standardise_text(batch["anchor"] + sigma[:, None] * noise)
        z1 = prior.standardise_sketch(batch["target"])
        z1 = couple(noise, z1, recipe.coupling_size if self.training else 1)
        return flow_loss(prior, z0, z1, sigma, recipe.velocity_penalty, rng)

    def _decoder_loss(self, batch: Batch, rng: Generator) -> Tensor:
        pipe, recipe = self.pipe, self.recipe
        points, z = batch["points"], pipe.prior.standardise_sketch(batch["condition"])
        if self.training:
            points = distort(points, recipe.distortion, rng)
            z = blur_condition(z, pipe.prior.standardise_sketch(batch["label_mean"]), recipe, rng)
        points, given = give_beginnings(points, recipe.completion_share * self.training, rng)
        t = draw_timesteps(len(points), len(pipe.scheduler), recipe.noise_logits, rng)
        return denoising_loss(pipe.decoder, pipe.scheduler, points, z, given, t, rng)

    def samples(self) -> Image.Image:
        labels = [self.data.labels[i] for i in self.stats.counts.nonzero()[:, 0]]
        prompts = [labels[i * len(labels) // SAMPLED_LABELS] for i in range(SAMPLED_LABELS)]
        sketches = self.pipe(prompts, generator=torch.Generator().manual_seed(0)).sketches
        return contact_sheet(sketches, prompts)
