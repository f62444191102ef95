"""Which of several fits to the same data predicts it best."""

from collections.abc import Mapping
from dataclasses import replace
from html import escape

import arviz_stats
import numpy as np
import pandas as pd
from arviz_stats.utils import ELPDDataLOO

from sportsbayes.data_io import GREEN, DataError, is_totals
from sportsbayes.data_io.errors import InputError, listed, option
from sportsbayes.models import Fit, PuttingFit
from sportsbayes.models.competitions.matches import SCORES, SIDES
from sportsbayes.models.poisson.fit import PoissonFit

from .posterior import thinned
from .psis import LEAST_DRAWS, psis_loo

# Below this gap in log score its standard error is itself unreliable (Sivula et al. 2025).
_LEAST_GAP = 4.0
_STANDARD_ERRORS = 2.0
# Draws times observations. Larger fits are thinned, though never below `_ENOUGH_DRAWS`.
_MAX_VALUES = 20_000_000
_ENOUGH_DRAWS = 400


class Comparison(pd.DataFrame):
    """ArviZ's comparison table, which displays its `attrs["verdict"]` too."""

    def __repr__(self) -> str:
        return f"{self.round(2).to_string(na_rep='')}\n\n{self.attrs['verdict']}"

    def _repr_html_(self) -> str:
        table = self.round(2).to_html(na_rep="")
        return f"<p><b>{escape(self.attrs['verdict'])}</b></p>{table}"


def compare(fits: Mapping[str, Fit]) -> Comparison:
    """Rank fits of the same data by PSIS-LOO, the best first.

    The table is `az.compare`'s, with each fit's `max_pareto_k` and whether it `converged`.
    `attrs["verdict"]` says whether the best one's lead is more than noise.
    """
    if len(fits) < 2:
        raise InputError("compare needs two or more fits, as {name: fit}.")
    rows = _same_observations(fits)
    scores = {name: _in_order(leave_one_out(fit), rows[name]) for name, fit in fits.items()}
    table = Comparison(arviz_stats.compare(scores, round_to="none"))
    table["max_pareto_k"] = [float(scores[name].pareto_k.max()) for name in table.index]
    table["converged"] = [fits[name].converged for name in table.index]
    table.attrs["verdict"] = _verdict(table)
    return table


def leave_one_out(fit: Fit) -> ELPDDataLOO:
    """A fit's PSIS-LOO, with its observations flattened."""
    (observed,) = fit.idata["observed_data"].data_vars.values()
    kept = thinned(fit, max(_ENOUGH_DRAWS, _MAX_VALUES // observed.size))
    (pointwise,) = kept.log_likelihood().data_vars.values()
    values = pointwise.values.reshape(-1, observed.size)
    if len(values) < LEAST_DRAWS:
        raise InputError(
            f"Leave-one-out scores need {LEAST_DRAWS} draws or more, and this fit has "
            f"{len(values)}. Refit without {option('draws')}."
        )
    if isinstance(fit, PoissonFit) and fit.spec.half_life:
        return psis_loo(values, np.repeat(fit.design.observed.weights, len(SIDES)))
    return psis_loo(values)


def beyond_noise(gap: float, error: float) -> bool:
    """Whether a lead in log score, with its standard error, is one to believe."""
    return bool(gap > max(_LEAST_GAP, _STANDARD_ERRORS * error))


def _same_observations(fits: Mapping[str, Fit]) -> dict[str, np.ndarray]:
    """A fingerprint of each row that each fit scores, once they are known to be the same rows."""
    rows = {
        name: pd.util.hash_pandas_object(_scored_rows(name, fit), index=False).to_numpy()
        for name, fit in fits.items()
    }
    first, *others = rows
    for name in others:
        if not np.array_equal(np.sort(rows[first]), np.sort(rows[name])):
            raise DataError(
                f"{first!r} ({len(rows[first]):,} rows) and {name!r} ({len(rows[name]):,} rows) "
                "are fits of different data, so their scores cannot be compared. Fit every model "
                "to the same table, with putts counted up to the same max_putts."
            )
    return rows


def _scored_rows(name: str, fit: Fit) -> pd.DataFrame:
    if isinstance(fit, PuttingFit):
        return fit.data[[*GREEN, "player_id", "x", "y", "distance"]].assign(count=fit.design.count)
    if not isinstance(fit, PoissonFit):
        raise DataError(
            f"{name!r} has ratings that move through time, so leaving one match out would let it "
            "learn from later ones. Compare it by backtest, which forecasts from the past alone."
        )
    if is_totals(fit.data):
        return fit.data.sort_values("team")[["team", "games", "points_for", "points_against"]]
    return fit.played[[*SIDES, *SCORES]]


def _in_order(scores: ELPDDataLOO, fingerprints: np.ndarray) -> ELPDDataLOO:
    """Pointwise scores in an order that does not depend on that of the fit's table."""
    positions = np.arange(scores.n_data_points).reshape(len(fingerprints), -1)
    order = positions[np.argsort(fingerprints, kind="stable")].ravel()
    return replace(scores, elpd_i=scores.elpd_i[order], pareto_k=scores.pareto_k[order])


def _verdict(table: pd.DataFrame) -> str:
    best, rest = table.index[0], table.iloc[1:]
    clear = rest.apply(lambda row: beyond_noise(-row["elpd_diff"], row["dse"]), axis=1)

    def gaps(rows: pd.DataFrame) -> str:
        each = zip(rows.index, rows["elpd_diff"].abs(), rows["dse"], strict=True)
        return listed([f"{name} (by {gap:,.1f} ± {error:,.1f})" for name, gap, error in each])

    clauses = []
    if not clear.all():
        clauses.append(f"leads {gaps(rest[~clear])}, which is within noise")
    if clear.any():
        clauses.append(f"predicts better than {gaps(rest[clear])}, which is more than noise")
    doubts = [f"{name} has not converged" for name in table.index[~table["converged"]]]
    shaky = table["diag_elpd"][table["diag_elpd"] != ""]
    doubts += [
        f"Pareto k is high for {k.split()[0]} of {name}'s scores" for name, k in shaky.items()
    ]
    caveat = f"; take this as rough, since {listed(doubts)}" if doubts else ""
    return f"In leave-one-out log score, {best} {', and '.join(clauses)}{caveat}."
