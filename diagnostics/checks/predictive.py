"""Whether data replicated from the fit look like the data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import InputError, listed
from sportsbayes.models.fit import Fit, summarise

from ..posterior import observations, thinned
from .check import Check

REPLICATES = 200
# Strict, because several statistics are tried on every fit and a false alarm teaches readers to
# ignore the true ones.
_NOTABLE_Z, _FAILING_Z = 3.0, 4.0
# An extreme value is one that the model expects this often at most: as a count, and as a share.
RARE_COUNT, RARE_SHARE = 15, 0.03
_MISFITS_NAMED = 3


def replicates(fit: Fit) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each observed variable's values, flattened, and their replicates as (draw, value)."""
    observed = observations(fit)
    try:
        drawn = thinned(fit, REPLICATES).posterior_predictive()
    except NotImplementedError as error:
        raise InputError("This model's likelihood has no way to draw values.") from error
    return {
        name: (values.ravel(), drawn[name].values.reshape(-1, values.size))
        for name, values in observed.items()
    }


def values_check(fit: Fit) -> Check:
    """For any model: each observed variable's mean, spread, tails and, if it counts, zeros."""
    tables = [_of_variable(name, *values) for name, values in replicates(fit).items()]
    advice = "Try another likelihood or more terms, and compare the two fits."
    return statistics_check(pd.concat(tables, axis=1).to_dict("records"), "values", advice)


def _of_variable(name: str, observed: np.ndarray, replicated: np.ndarray) -> pd.DataFrame:
    values = np.vstack([observed, replicated]).astype(float)
    rare = min(RARE_SHARE, RARE_COUNT / observed.size)
    low, high = np.quantile(values[1:], [rare, 1 - rare], method="nearest")
    statistics = {
        f"the mean of {name}": values.mean(axis=1),
        f"the sd of {name}": values.std(axis=1),
        f"{name} below {low:.3g}": (values < low).sum(axis=1),
        f"{name} above {high:.3g}": (values > high).sum(axis=1),
    }
    if replicated.dtype.kind in "iub":
        statistics[f"{name} of 0"] = (values == 0).sum(axis=1)
    return pd.DataFrame(statistics)


def statistics_check(rows: Sequence[Mapping[str, float]], what: str, advice: str) -> Check:
    """`rows` are statistics of the data, then of each replicate. Whole numbers are counts."""
    statistics = pd.DataFrame(rows).rename_axis(columns="statistic")
    seen, draws = statistics.iloc[0], statistics.iloc[1:]
    table = pd.DataFrame({"observed": seen} | summarise("expected", draws.to_numpy(float)))
    # A rare count is skewed, and one more event is never a surprise.
    is_count = draws.dtypes.map(pd.api.types.is_integer_dtype)
    table["z"] = ((seen - table["expected"]) / np.sqrt(draws.var() + is_count)).fillna(0.0)
    table["misfit"] = table["z"].abs() > _FAILING_Z
    furthest = table.sort_values("z", key=abs, ascending=False)
    if table["misfit"].any():
        found = _described(furthest[furthest["misfit"]])
        return Check("predictive", "fail", table, f"The model misfits {found}. {advice}")
    alike = f"Replicated {what} look like the real ones"
    # A count has a short lower tail, so none at all can be past every replicate at a modest z.
    unmatched = (seen < draws.min()) | (seen > draws.max())
    if len(doubtful := furthest[(furthest["z"].abs() > _NOTABLE_Z) | unmatched[furthest.index]]):
        return Check("predictive", "note", table, f"{alike}, but for {_described(doubtful)}.")
    return Check("predictive", "pass", table, f"{alike} on all {len(table)} statistics.")


def _described(statistics: pd.DataFrame) -> str:
    return listed(
        f"{name} ({_plain(row['observed'])} seen, {_plain(row['expected'])} expected)"
        for name, row in statistics[:_MISFITS_NAMED].iterrows()
    )


def _plain(value: float) -> str:
    if abs(value) >= 9.5 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}"
