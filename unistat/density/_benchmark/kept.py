"""The trials of the paper's benchmark that were run once at its sample sizes, and kept."""

import pandas as pd

from unistat._core.runtime.files import bundled

TABLE = bundled("reports") / "paper" / "05_density_benchmark" / "trials.parquet"


def kept_trials() -> pd.DataFrame:
    """NMEM's results under its five scores, as kept from a run at the scale of the paper.

    Farmer et al. (2019), section 4.7, ran 100 trials at 11 sizes from 10 to a million points,
    which takes hours. These are stored rows of `benchmark`, and nothing is computed. The notebook
    `05_density_benchmark` draws them, and recomputes them if you ask.

    Returns
    -------
    DataFrame
        A row for each `estimator` (the score), `distribution`, `n` and `trial`, with the `error`,
        the CPU `seconds` and whether the run `failed`. `kl` is the Kullback–Leibler divergence
        from the truth, conditioned on where the estimate is positive. `z`, `converged`,
        `multipliers` and `funnels` are as in `NMEMDensity`. `commit` names the code that ran, and
        `processor` what it ran on: compare `seconds` only between rows that agree in both.

    Examples
    --------
    >>> import unistat as us
    >>> trials = us.density.kept_trials()
    >>> trials["n"].nunique(), trials["estimator"].unique().tolist()
    (11, ['AD', 'LL', 'VAR', 'S4', 'CS'])
    """
    return pd.read_parquet(TABLE)
