"""Axes: monotone maps t(x) on which poles, skew and heavy tails become plain shapes."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from unistat.core.types import FloatArray


class Axis(ABC):
    """A map from the data's line to the line on which a candidate is fitted."""

    name: str

    @abstractmethod
    def forward(self, x: FloatArray) -> FloatArray:
        """t(x); infinite past an origin."""

    @abstractmethod
    def log_slope(self, t: FloatArray) -> FloatArray:
        """The log of dt/dx, at finite t."""

    @abstractmethod
    def moments(self, t: FloatArray) -> list[FloatArray]:
        """Functions besides powers of t whose means are natural constraints on this axis."""


@dataclass(frozen=True)
class Linear(Axis):
    """The data's own axis."""

    centre: float
    scale: float
    name = "linear"

    def forward(self, x: FloatArray) -> FloatArray:
        return (x - self.centre) / self.scale

    def log_slope(self, t: FloatArray) -> FloatArray:
        return np.full(t.shape, -math.log(self.scale))

    def moments(self, t: FloatArray) -> list[FloatArray]:
        return []


@dataclass(frozen=True)
class Asinh(Axis):
    """Linear within `scale` of the centre, and logarithmic in both tails."""

    centre: float
    scale: float
    name = "asinh"

    def forward(self, x: FloatArray) -> FloatArray:
        return np.arcsinh((x - self.centre) / self.scale)

    def log_slope(self, t: FloatArray) -> FloatArray:
        return -_log_cosh(t) - math.log(self.scale)

    def moments(self, t: FloatArray) -> list[FloatArray]:
        return [_log_cosh(t)]


@dataclass(frozen=True)
class Log(Axis):
    """The log of the distance from an origin that lies `offset` beyond one end of the data."""

    end: float
    offset: float
    sign: int
    """1 at the low end and −1 at the high end."""
    name = "log"

    def forward(self, x: FloatArray) -> FloatArray:
        distance = np.maximum(self.sign * (x - self.end) + self.offset, 0)
        return self.sign * (np.log(distance) - math.log(self.offset))

    def log_slope(self, t: FloatArray) -> FloatArray:
        return -self.sign * t - math.log(self.offset)

    def moments(self, t: FloatArray) -> list[FloatArray]:
        distance = np.exp(np.minimum(self.sign * t, 150))
        return [distance, distance * distance]


@dataclass(frozen=True)
class Logit(Axis):
    """The log of the ratio of the distances from an origin beyond each end."""

    low: Log
    high: Log
    name = "logit"

    def forward(self, x: FloatArray) -> FloatArray:
        shift = math.log(self.low.offset) - math.log(self.high.offset)
        return self.low.forward(x) + self.high.forward(x) + shift

    def log_slope(self, t: FloatArray) -> FloatArray:
        span = self.high.end - self.low.end + self.low.offset + self.high.offset
        return 2 * _log_cosh(t / 2) + math.log(4 / span)

    def moments(self, t: FloatArray) -> list[FloatArray]:
        return [_log_cosh(t / 2), np.tanh(t / 2)]


def _log_cosh(t: FloatArray) -> FloatArray:
    size = np.abs(t)
    return size + np.log1p(np.exp(-2 * size)) - math.log(2)
