"""What each choice adds to a candidate's criterion, in units of deviance."""

import math

P = dict(ng=3,nm=2,pat=3,flat=.5,apart=1.,wide=1.,infl=1.,gamma=4.0, tau=0.8, blend=0.5, T=3.0, spl=0.83, spl0=-1.5, K=8.0, loc=0, loc0=3.0, shrink=0.7, ord2=0, ord20=0.0, win=1)

_LINES = {
    "log": (0.8, 1.2), "logit": (1.2, 4.5), "asinh": (0.45, 2.2), "mode": (0.45, 0.6), "edge": (0.0, 8.3),
    "term": (1.15, -0.6), "power": (0.85, 2.2), "step": (0.9, 10.0), "kink": (1.5, 3.0), "bend": (1.5, 2.0), "hole": (1.5, 6.0),
    "component": (2.3, 1.2), "linear": (0.0, 0.0),
}


def cost(choice: str, n: float) -> float:
    slope, constant = _LINES[choice]
    return slope * math.log(n) + constant


def spline(occam: float, n: float) -> float:
    return 2 * cost("term", n) + P["spl"] * occam + P["spl0"]


def temperature(n: float) -> float:
    return P["T"] * (1000 / max(n, 50)) ** 0.1
