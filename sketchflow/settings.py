"""The sampling settings that callers may change."""

from dataclasses import dataclass

from .checks import number, whole_number
from .conditioning import Query

MAX_STEPS = 250


@dataclass(frozen=True)
class Settings:
    guidance_scale: float
    num_inference_steps: int
    num_prior_steps: int
    sigma: float | None = None  # None leaves these two to the kind of prompt
    gamma: float | None = None

    def __post_init__(self) -> None:
        number("guidance_scale", self.guidance_scale, 0, 20)
        whole_number("num_inference_steps", self.num_inference_steps, 1, MAX_STEPS)
        whole_number("num_prior_steps", self.num_prior_steps, 1, MAX_STEPS)
        if self.sigma is not None:
            number("sigma", self.sigma, 0.001, 0.2)
        if self.gamma is not None:
            number("gamma", self.gamma, 0, 3)

    def spread_of(self, query: Query) -> tuple[float, float]:
        return self.sigma or query.sigma, query.gamma if self.gamma is None else self.gamma
