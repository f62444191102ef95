"""Which of several fits to the same data predicts it best."""

from collections.abc import Mapping
from dataclasses import replace
from html import escape

import arviz_stats
import numpy as np
import pandas as pd
from arviz_stats.utils import ELPDDataLOO

from sportsbayes.data_io.errors import DataError, InputError, listed, option
from sportsbayes.models import Fit
from sportsbayes.models.sampling.convergence import by_parameter
from sportsbayes.models.sampling.mixing import mean_ess

from .posterior import observations, thinned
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
    orders = _row_orders(fits)
    scores = {name: leave_one_out(fit) for name, fit in fits.items()}
    if len(sizes := {each.n_data_points for each in scores.values()}) > 1:
        raise DataError(
            f"These fits divide the same data into {listed(sorted(sizes))} observations, so they "
            "would not leave the same ones out. Give every likelihood the same shape."
        )
    scores = {name: _in_order(each, orders[name]) for name, each in scores.items()}
    table = Comparison(arviz_stats.compare(scores, round_to="none"))
    table["max_pareto_k"] = [float(scores[name].pareto_k.max()) for name in table.index]
    table["converged"] = [fits[name].converged for name in table.index]
    table.attrs["verdict"] = _verdict(table)
    return table


def leave_one_out(fit: Fit) -> ELPDDataLOO:
    """A fit's PSIS-LOO, with its observations flattened."""
    observed = observations(fit)
    size = sum(values.size for values in observed.values())
    kept = thinned(fit, max(_ENOUGH_DRAWS, _MAX_VALUES // size))
    pointwise = kept.log_likelihood()
    draws = pointwise.sizes["chain"] * pointwise.sizes["draw"]
    values = np.hstack([pointwise[name].values.reshape(draws, -1) for name in observed])
    if len(values) < LEAST_DRAWS:
        raise InputError(
            f"Leave-one-out scores need {LEAST_DRAWS} draws or more, and this fit has "
            f"{len(values)}. Refit without {option('draws')}."
        )
    return psis_loo(values, fit.likelihood_weights, _relative_efficiency(kept))


def _relative_efficiency(fit: Fit) -> float:
    """As in `az.loo`: the ESS of the mean, averaged over the whole posterior, for each draw."""
    posterior = fit.idata["posterior"].to_dataset()
    chains, draws = posterior.sizes["chain"], posterior.sizes["draw"]
    if chains == 1:
        return 1.0
    sizes = np.concatenate([mean_ess(by_parameter(posterior[[name]])) for name in posterior])
    return float(sizes.mean()) / (chains * draws)


def beyond_noise(gap: float, error: float) -> bool:
    """Whether a lead in log score, with its standard error, is one to believe."""
    return bool(gap > max(_LEAST_GAP, _STANDARD_ERRORS * error))


def _row_orders(fits: Mapping[str, Fit]) -> dict[str, np.ndarray]:
    """For each fit, the order of its rows that matches the others', once they are the same rows."""
    rows = {name: fit.scored_rows() for name, fit in fits.items()}
    described = {tuple(table.columns) for table in rows.values()}
    # Values alone tell no two equal counts apart, so there the order given is the better guide.
    if (len(described) > 1 or described == {("observed",)}) and (orders := _orders_by_value(fits)):
        return orders
    hashes = {
        name: pd.util.hash_pandas_object(_as_floats(table), index=False).to_numpy()
        for name, table in rows.items()
    }
    first, *others = hashes
    for name in others:
        if not np.array_equal(np.sort(hashes[first]), np.sort(hashes[name])):
            raise _different_data(fits, first, name)
    return {name: np.argsort(each, kind="stable") for name, each in hashes.items()}


def _as_floats(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype(dict.fromkeys(rows.select_dtypes("number"), float))


def _orders_by_value(fits: Mapping[str, Fit]) -> dict[str, np.ndarray]:
    """The orders in which the observed values agree in turn, if there are any: as they stand, or
    with pairs of scores side by side in one fit and end to end in another."""
    values = {
        name: np.concatenate([each.ravel() for each in observations(fit).values()])
        for name, fit in fits.items()
    }
    first, orders = next(iter(values)), {}
    for name, own in values.items():
        given = np.arange(len(own))
        pairs = [] if len(own) % 2 else [given.reshape(2, -1).T, given.reshape(-1, 2).T]
        for order in map(np.ravel, [given, *pairs]):
            if np.array_equal(own[order], values[first]):
                orders[name] = order
                break
    return orders if len(orders) == len(fits) else {}


def _different_data(fits: Mapping[str, Fit], *names: str) -> DataError:
    both = listed(f"{name!r} ({len(fits[name].scored_rows()):,} rows)" for name in names)
    return DataError(
        f"{both} are fits of different data, so their scores cannot be compared. Fit every model "
        "to the same table, and have each observe the same values (for putts, the same max_putts)."
    )


def _in_order(scores: ELPDDataLOO, rows: np.ndarray) -> ELPDDataLOO:
    """Pointwise scores in the order of `rows`, which each have one score or several."""
    if scores.n_data_points % len(rows):
        # A multivariate likelihood gives several rows one score, which goes where its first does.
        width = len(rows) // scores.n_data_points
        order = pd.unique(rows // width)
    else:
        order = np.arange(scores.n_data_points).reshape(len(rows), -1)[rows].ravel()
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
