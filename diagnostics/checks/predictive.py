"""Whether data replicated from the fit look like the data."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import listed
from sportsbayes.models import DynamicRatings, Fit, GoalsFit, PuttingFit
from sportsbayes.models.competitions.matches import SCORES
from sportsbayes.models.fit import summarise

from ..posterior import thinned
from .check import Check

# Strict, because several statistics are tried on every fit and a false alarm teaches readers to
# ignore the true ones.
_NOTABLE_Z, _FAILING_Z = 3.0, 4.0
_FALSE_ALARM_RATE = 0.01
_REPLICATES = 200
# A high score is one that the model expects this often at most: as a count, and as a share.
_RARE_COUNT, _RARE_SHARE = 15, 0.03
_MISFITS_NAMED = 3


def predictive_check(fit: Fit) -> Check:
    """Putts by band of distance; or the statistics of scores that forecasts depend on."""
    if isinstance(fit, PuttingFit):
        return _putts_check(fit)
    assert isinstance(fit, GoalsFit)
    return _scores_check(fit)


def putt_rates(fit: PuttingFit) -> pd.DataFrame:
    """The fit's calibration table, from as few draws as it needs."""
    return thinned(fit, _REPLICATES).calibration()


def score_sets(fit: GoalsFit) -> tuple[np.ndarray, np.ndarray]:
    """The observed scores as (row, side), and their replicates as (draw, row, side).

    A row is a match, home side first, or a team's totals, points for first.
    """
    if is_totals(fit.data):
        replicated = thinned(fit, _REPLICATES).posterior_predictive()["score"].values
        observed = np.asarray(fit.idata["observed_data"]["score"]).reshape(len(fit.teams), -1)
        return observed, replicated.reshape(-1, *observed.shape)
    return fit.played[SCORES].to_numpy(), np.stack(fit.replicated_scores(_REPLICATES), axis=-1)


def _putts_check(fit: PuttingFit) -> Check:
    table = putt_rates(fit)
    count, chance = (table["observed"] * table["n"]).round(), table["predicted"]
    # Exact tails, because a three-putt from close by is too rare for a normal approximation.
    tail = np.minimum(binom.cdf(count, table["n"], chance), binom.sf(count - 1, table["n"], chance))
    table["p_value"] = np.minimum(2 * tail, 1)
    table["misfit"] = table["p_value"] < _FALSE_ALARM_RATE / len(table)
    if not table["misfit"].any():
        sentence = "Predicted rates of one, two and three putts match those seen at every distance."
        return Check("predictive", "pass", table, sentence)
    worst = table.loc[table["p_value"].idxmin()]
    advice = (
        "Look for errors in the distances, or give the curve more knots or wider priors."
        if fit.has("nu") and fit.has("curve")
        else "Use the default model, which learns the curve and the dispersion nu."
    )
    sentence = (
        f"The model misfits {table['misfit'].sum()} of {len(table)} rates by distance: from "
        f"{band_name(worst['from'], worst['to'])} ft it predicts {worst['predicted']:.1%} "
        f"{worst['putts']}-putts against {worst['observed']:.1%} seen. {advice}"
    )
    return Check("predictive", "fail", table, sentence)


def band_name(start: float, end: float) -> str:
    """A band of distance, such as 5-10 or 60+."""
    return f"{start:g}-{end:g}" if np.isfinite(end) else f"{start:g}+"


def _scores_check(fit: GoalsFit) -> Check:
    observed, replicated = score_sets(fit)
    if is_totals(fit.data):
        rows = [_of_totals(scores) for scores in (observed, *replicated)]
    else:
        high, expected = _high_score(replicated), replicated.mean(axis=0)
        rows = [_of_matches(scores, high, expected) for scores in (observed, *replicated)]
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
        return Check("predictive", "fail", table, f"The model misfits {found}. {_advice(fit)}")
    if len(doubtful := furthest[furthest["z"].abs() > _NOTABLE_Z]):
        sentence = f"Replicated scores look like the real ones, but for {_described(doubtful)}."
        return Check("predictive", "note", table, sentence)
    sentence = f"Replicated scores look like the real ones on all {len(table)} statistics."
    return Check("predictive", "pass", table, sentence)


def _described(statistics: pd.DataFrame) -> str:
    return listed(
        [
            f"{name} ({_plain(row['observed'])} seen, {_plain(row['expected'])} expected)"
            for name, row in statistics[:_MISFITS_NAMED].iterrows()
        ]
    )


def _advice(fit: GoalsFit) -> str:
    if isinstance(fit.spec, DynamicRatings):
        return "Check its forecasts by backtest before relying on exact scores or totals."
    home = " For home advantage, use CompositePoisson." if fit.home_advantage().empty else ""
    return (
        "The order of the teams may still hold, but for probabilities use DynamicRatings "
        f"(sportsbayes forecast), and check it by backtest.{home}"
    )


def _high_score(replicated: np.ndarray) -> int:
    at_least = np.bincount(replicated.ravel())[::-1].cumsum()[::-1] / len(replicated)
    return int((at_least > min(_RARE_COUNT, _RARE_SHARE * at_least[0])).sum())


def _of_matches(scores: np.ndarray, high: int, expected: np.ndarray) -> dict[str, float]:
    surprise = scores - expected
    products = surprise.T @ surprise
    margin, total = scores[:, 0] - scores[:, 1], scores[:, 0] + scores[:, 1]
    return {
        f"scores of {high} or more": np.count_nonzero(scores >= high),
        "scores of 0": np.count_nonzero(scores == 0),
        "draws": np.count_nonzero(margin == 0),
        "home wins": np.count_nonzero(margin > 0),
        "the mean total": total.mean(),
        "the sd of totals": total.std(),
        "the mean margin": margin.mean(),
        "the sd of margins": margin.std(),
        # Poisson counts leave out that some matches are open for both sides and some are tight.
        "the correlation of the two scores": products[0, 1] / (products.trace() / 2 or 1.0),
    }


def _of_totals(scores: np.ndarray) -> dict[str, float]:
    return {
        "the mean total": scores.mean(),
        "the sd of points for": scores[:, 0].std(),
        "the sd of points against": scores[:, 1].std(),
        "the sd of point differences": (scores[:, 0] - scores[:, 1]).std(),
    }


def _plain(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 9.5 or value == round(value) else f"{value:z.2f}"
