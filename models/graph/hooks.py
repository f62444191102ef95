"""Predicting from a subclass's hooks: each is called again, and its graph given the draws."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from sportsbayes.data_io.errors import DataError, InputError, listed

from ..covariates import row_name
from .densities import Draws
from .evaluation import INTERPRETED, at_point, broadcasting, over_draws, parents, starting_point
from .record import Record, follows_hooks, record_of

# Opens a model in which a hook has been called on the table, and yields the notes on it.
type Rehearsal = Callable[[pd.DataFrame], AbstractContextManager[Record]]

_VALUES_AT_ONCE = 2_000_000
_COUNTS_AT_ONCE = 8
_MOST_COUNTS = 2000
_NOT_BY_RATE = "depends on more of a row than its rate and its count"
_NEGLIGIBLE, _TOLERABLE = 1e-8, 1e-3

_log = logging.getLogger(__name__)


class HookedPredictor:
    """What `log_rate` or `rates` makes of the stock terms, on any rows."""

    def __init__(self, hook: str, rehearse: Rehearsal, fitted: pd.DataFrame, draws: Draws) -> None:
        self._hook, self._rehearse, self._fitted, self._draws = hook, rehearse, fitted, draws

    def fitted(self, stock: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The hook's value, (draw, row, ...), for the rows that were fitted."""
        return self._on_fitted(stock, chosen)

    def on(self, rows: pd.DataFrame) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """A function like `fitted`, for other rows.

        A hook that codes or centres a column would do so afresh for these. So they are put after
        the fitted rows, which must then come out as they did.
        """
        size, shared = len(self._fitted), [name for name in self._fitted if name in rows]
        joined = self._function(pd.concat([self._fitted[shared], rows[shared]], ignore_index=True))

        def evaluate(stock: np.ndarray, chosen: np.ndarray) -> np.ndarray:
            batch, answers = max(1, _VALUES_AT_ONCE // (size + len(rows))), []
            for start in range(0, len(chosen), batch):
                some = stock[start : start + batch]
                blank = np.ones((len(some), size, *stock.shape[2:]))
                both = joined(np.concatenate([blank, some], axis=1), chosen[start : start + batch])
                if not start:
                    self._require_unmoved(both[:1, :size], self.fitted(blank[:1], chosen[:1]))
                answers.append(both[:, size:].copy())
            return _refuse_gaps(self._hook, np.concatenate(answers), rows)

        return evaluate

    def reads(self, columns: list[str]) -> bool:
        """Whether the hook needs any of these columns."""
        try:
            self._function(self._fitted.drop(columns=columns))
        except DataError:
            return True
        return False

    @cached_property
    def _on_fitted(self) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        return self._function(self._fitted)

    def _function(self, table: pd.DataFrame) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        try:
            with self._rehearse(table) as record:
                variables = _posterior_of(record.hooked, self._draws, self._hook)
        except (KeyError, AttributeError) as error:
            missing = [name for name in self._fitted if name not in table and name in str(error)]
            if not missing:
                raise
            raise DataError(
                f"This model's {self._hook} reads the column {max(missing, key=len)!r}, which "
                "the rows to predict lack. Add it."
            ) from error

        def evaluate(stock: np.ndarray, chosen: np.ndarray) -> np.ndarray:
            given = {record.stand_in: stock} | {rv: each[chosen] for rv, each in variables.items()}
            return over_draws([record.hooked], given, max(1, _VALUES_AT_ONCE // len(table)))[0]

        return evaluate

    def _require_unmoved(self, now: np.ndarray, before: np.ndarray) -> None:
        if not np.allclose(now, before, rtol=1e-6, atol=1e-9):
            raise InputError(
                f"This model has no predictions for other rows: what its {self._hook} gives a row "
                "depends on the rest of the table, as a column's mean would. Centre or scale "
                "columns by fixed numbers, or before fitting."
            )


def require_hooks(spec: Any, model: Callable[[], pm.Model]) -> None:
    """Refuse to predict from the hooks unless they are what the sampled `model` was made of."""
    if not spec.changed:
        return
    record = record_of(model())
    if spec.overrides("design") or not (record and follows_hooks(model())):
        raise InputError(
            f"{type(spec).__name__} has no predictions, since its observations do not come from "
            f"the hooks {listed(spec.hooks[-2:][::-1])} alone. Make the change in those, or use "
            "pm.sample_posterior_predictive on fit.model."
        )
    potentials = [each for each in model().potentials if each not in record.potentials]
    if parents(potentials, [record.hooked]):
        _log.warning("Predictions leave out the potentials that %s adds.", type(spec).__name__)


def check_rows(model: pm.Model) -> None:
    """Refuse, before any sampling, a row for which the spec's hook gives no number."""
    if (record := record_of(model)) and follows_hooks(model):
        (values,) = at_point(model, [record.hooked])(starting_point(model))
        _refuse_gaps(record.hook, values[None], record.rows)


def _refuse_gaps(hook: str, values: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """`values`, (draw, row, ...), unless the hook gave some row no number."""
    gaps = np.isnan(values).any(axis=0).reshape(len(rows), -1).any(axis=1)
    if gaps.any():
        raise DataError(
            f"{row_name(rows, int(gaps.argmax()))}: {hook} gives no number for this row. "
            "Fill in the columns that it reads."
        )
    return values


class HookedLikelihood:
    """The chance of each count under a subclass's `likelihood`, from its `logp`.

    It is declared again for one row of the data, a putt or a match's two scores, and applied to
    each row alike. So rates here are (draw, row, `width`).
    """

    def __init__(
        self,
        likelihood: Callable[..., Any],
        rehearsal: AbstractContextManager[Record],
        sampled: pm.Model,
        width: int,
        draws: Draws,
    ) -> None:
        rate, observed = pt.tensor(shape=(width,)), np.zeros(width, np.int64)
        with rehearsal as record:
            pm.modelcontext(None).add_coord("priced", range(width))
            try:
                variable = record.observe(
                    likelihood, "priced_count", rate, observed=observed, dims="priced"
                )
                count = variable.type()
                density = pm.logp(variable, count, warn_rvs=False)
            except (ValueError, TypeError, IndexError, NotImplementedError) as error:
                raise InputError(_no_chances(_NOT_BY_RATE)) from error
            self._parameters = _posterior_of(density, draws, "likelihood")
        if density.ndim != 1 or getattr(variable.owner.op, "ndim_supp", 0):
            raise InputError(_no_chances("gives one density for several counts"))
        shapes = [(None, 1, 1), (1, None, None), *[(1, None, 1)] * len(self._parameters)]
        self._evaluate = broadcasting([density], [count, rate, *self._parameters], shapes)
        self._require_agreement(sampled, width, draws)

    def _require_agreement(self, model: pm.Model, width: int, draws: Draws) -> None:
        """The fitted rows must get the log likelihood that the sampled model gives them."""
        record = record_of(model)
        assert record
        observed = model.rvs_to_values[record.observed]
        outputs = [record.rate, pm.logp(record.observed, observed, warn_rvs=False)]
        first = {rv: draws(rv.name)[:1] for rv in model.free_RVs}
        rates, theirs = over_draws(outputs, first)
        counts = record.counts.reshape(-1, width)
        try:
            ours = self.log_likelihood(counts, rates.reshape(1, -1, width), np.zeros(1, int))
        except (ValueError, IndexError, AssertionError) as error:
            raise InputError(_no_chances(_NOT_BY_RATE)) from error
        if ours.size != theirs.size or not np.allclose(ours.ravel(), theirs.ravel(), atol=1e-4):
            raise InputError(_no_chances(_NOT_BY_RATE))

    def log_chances(self, counts: np.ndarray, rates: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """(count, draw, row, width), under the `chosen` draws."""
        values = np.broadcast_to(counts[:, None, None, None], (len(counts), 1, 1, rates.shape[-1]))
        parameters = (each[None, chosen, None] for each in self._parameters.values())
        (densities,) = self._evaluate(values, rates[None], *parameters)
        return np.broadcast_to(densities, (len(counts), *rates.shape))

    def chances(self, rates: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """(count, draw, row, width), from 0 up to where the rest is negligible."""
        slabs, total = [], np.zeros(rates.shape)
        for first in range(0, _MOST_COUNTS, _COUNTS_AT_ONCE):
            counts = np.arange(first, first + _COUNTS_AT_ONCE)
            slabs.append(np.exp(self.log_chances(counts, rates, chosen)))
            total += slabs[-1].sum(axis=0)
            if not ((1 - total).mean(axis=0) > _NEGLIGIBLE).any():
                break
        if not (abs(1 - total).mean(axis=0) < _TOLERABLE).all():
            raise InputError(_no_chances("is not a distribution of counts, whose chances sum to 1"))
        return np.concatenate(slabs) / total

    def log_likelihood(self, counts: np.ndarray, rates: np.ndarray, at: np.ndarray) -> np.ndarray:
        """(draw, row, width), for `counts` as (row, width)."""
        result = np.empty(rates.shape)
        for count in np.unique(counts):
            rows = np.flatnonzero((counts == count).any(axis=1))
            densities = self.log_chances(count[None], rates[:, rows], at)[0]
            result[:, rows] = np.where(counts[rows] == count, densities, result[:, rows])
        return result


def draw_counts(chances: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """A count for each uniform draw, by inverting the distribution along the first axis."""
    return (chances.cumsum(axis=0)[:-1] < uniform).sum(axis=0)


def _no_chances(reason: str) -> str:
    return f"This model has no chances of each count, since its likelihood {reason}."


def _posterior_of(output: Any, draws: Draws, hook: str) -> dict[Any, np.ndarray]:
    """The draws of each variable of the model in context on which `output` depends."""
    found = {}
    for rv in parents([output], pm.modelcontext(None).free_RVs):
        shape = rv.type.shape
        shape = tuple(rv.shape.eval(mode=INTERPRETED)) if None in shape else shape
        try:
            found[rv] = draws(str(rv.name))
        except KeyError:
            raise InputError(f"This fit has no draws of {rv.name}, which {hook} needs.") from None
        if found[rv].shape[1:] != shape:
            raise InputError(
                f"This model has no predictions for these rows: for them {hook} needs {rv.name} "
                f"in the shape {tuple(map(int, shape))}, and it was fitted as "
                f"{found[rv].shape[1:]}. They may hold a category that the data did not."
            )
    return found
