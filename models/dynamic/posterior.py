"""The fast path: independent draws from the filter's posterior."""

import numpy as np
import xarray as xr

from ..sampling import one_blas_thread
from .design import Design
from .filtering import against_average, layout, rating_walks, run_filters
from .learning import learn, with_priors
from .scores import rates


def filtered_posterior(design: Design, chains: int, draws: int, seed: int) -> xr.Dataset:
    """The settings, and where each rating walk stands now given the settings' mode."""
    rng, sample = np.random.default_rng(seed), ("chain", "draw")
    variables: dict[str, tuple] = {}
    with one_blas_thread():
        learned = with_priors(learn(design, len(design), design.high_scoring), design.priors)
        variables |= {name: (sample, v) for name, v in learned.draw((chains, draws), rng).items()}
        now = []
        for name, run in run_filters(design, learned.settings).items():
            rated = rating_walks(run.channel)
            weights = against_average(rated, design, design.current)
            size = weights.shape[1]
            # A competition in which no team began has an origin with no variance at all.
            cov = run.cov[:size, :size] + 1e-10 * np.eye(size)
            state = rng.multivariate_normal(
                run.mean[:size], cov, (chains, draws), method="cholesky"
            )
            now.append(state @ weights.T)
            for walk, place in layout(rated, design.timeline.owners).items():
                variables[f"{name}_{walk}"] = (*sample, rated.walks[walk].track), state[..., place]
    for name, rate in zip(("offence", "defence"), rates(*now), strict=True):
        variables[name] = (*sample, "team"), rate
    coords = {track: design.coords[track] for track in design.timeline.owners}
    return xr.Dataset(variables, coords | {"chain": range(chains), "draw": range(draws)})
