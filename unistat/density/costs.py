"""What each choice adds to a candidate's criterion, in units of deviance.

The constants were chosen on the development shapes of benchmarks/density_shapes.py.
"""

import math

P = dict(
    axis=0.8,
    axis0=0.0,
    edge=1.0,
    edge0=0.0,
    par=1.0,
    par0=0.0,
    step=1.35,
    kink=1.05,
    bend=0.85,
    knot0=2.0,
    hole=1.5,
    comp=2.6,
    comp0=0.0,
    spl=1.0,
    spl0=1.0,
    mode=0.5,
    T=4.0,
    Tn=0.0,
    gamma=4.0,
    tau=1.0,
    blend=0.5,
)


def frame(parameters: int, edges: int, n: float) -> float:
    return parameters * (P["axis"] * math.log(n) + P["axis0"]) + edges * (
        P["edge"] * math.log(n) + P["edge0"]
    )


def parameter(n: float) -> float:
    return P["par"] * math.log(n) + P["par0"]


def knots(n: float) -> list[float]:
    return [P[k] * math.log(n) + P["knot0"] for k in ("step", "kink", "bend")]


def hole(n: float) -> float:
    return P["hole"] * math.log(n) + P["knot0"]


def component(n: float) -> float:
    return P["comp"] * math.log(n) + P["comp0"]


def spline(occam: float, n: float) -> float:
    return 2 * parameter(n) + P["spl"] * occam + P["spl0"]


def temperature(n: float) -> float:
    return P["T"] + P["Tn"] * math.log(n / 100)
