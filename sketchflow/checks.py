"""Argument checks, with messages that name the argument and what would work."""

import math
from numbers import Integral, Real
from typing import Any


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r:.40}")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, Real) or math.isnan(value) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r:.40}")
    return float(value)
