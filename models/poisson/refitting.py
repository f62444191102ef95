"""A backtest's fits of a stock model, each starting from the one before."""

from typing import Any

import pandas as pd

from ..sampling.convergence import sample_until_converged
from ..sampling.options import Run
from .fit import PoissonFit
from .sampler.chains import StockSampler

# Short, as a backtest averages Monte Carlo errors away. A run still goes on until it converges.
_COLD, _WARM = (Run(draws=600, tune=tune, progress=False) for tune in (150, 24))


class WarmFits:
    """Call it with ever longer histories, as the spec has read them."""

    def __init__(self, spec: Any) -> None:
        self._spec = spec
        self._earlier: StockSampler | None = None

    def __call__(self, history: pd.DataFrame, seed: int) -> PoissonFit:
        table = history.reset_index(drop=True)
        design = self._spec.design(table)
        if not design.suits_kernels:
            return self._spec.fit(table, seed=seed, cores=1, progress=False)
        sampler = StockSampler(design, seed, self._earlier)

        def attempt(run: Run) -> PoissonFit:
            idata = sampler.run(run)
            idata.attrs |= {"sampler": "gibbs", "seed": str(seed)}
            return self._spec._fit_of(table, design, idata)

        fit = sample_until_converged(attempt, _WARM if sampler.is_warm else _COLD)
        self._earlier = sampler if fit.converged else None
        return fit
