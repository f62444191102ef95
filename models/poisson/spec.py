"""The composite and the simplified Poisson models: their options and priors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import PositiveFloat, PositiveInt

from sportsbayes import data_io
from sportsbayes.data_io.errors import InputError

from ..options import options
from ..priors import LogNormal
from ..spec import Run, Spec

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    from pymc.step_methods import BlockedStep

    from .design import Design, Hyperprior
    from .fit import PoissonFit

_CONCENTRATION = LogNormal(5, 1.2)
# Keeps the priors that are scaled to the data proper when nobody has scored.
_LEAST_USUAL_SCORE = 0.1


@options
class _PoissonSpec(Spec["Design", "PoissonFit"]):
    alpha: LogNormal | PositiveFloat = _CONCENTRATION
    mu: LogNormal | PositiveFloat | None = None
    max_score: PositiveInt | None = None
    half_life: PositiveFloat | None = None

    def numbers_kept(self, table: pd.DataFrame) -> int:
        return 4 * table["team" if data_io.is_totals(table) else "home"].nunique()

    def _declare(self, design: Design, sampler: str) -> pm.Model:
        from .declaration import declare
        from .design import Totals

        if sampler == "classic" and isinstance(design.observed, Totals):
            raise InputError(_not_exact("season totals"))
        return declare(design, non_centred=sampler == "nuts")

    def _steps(self, design: Design, model: pm.Model, sampler: str) -> list[BlockedStep]:
        from .sampler.classic import classic_steps
        from .sampler.tuned import TunedStep

        return classic_steps(design, model) if sampler == "classic" else [TunedStep(design, model)]

    def _fit_class(self) -> type[PoissonFit]:
        from .fit import PoissonFit

        return PoissonFit

    def _default_run(self, design: Design, sampler: str) -> Run:
        if sampler == "gibbs":
            return Run(draws=2000 if len(design.observed.teams) <= 40 else 1000, tune=200)
        return Run(draws=5000) if sampler == "classic" else Run()

    def _check_sampler(self, sampler: str) -> None:
        super()._check_sampler(sampler)
        for option in ("max_score", "half_life"):
            if sampler == "classic" and getattr(self, option) is not None:
                raise InputError(_not_exact(option))


@options
class CompositePoisson(_PoissonSpec):
    """Everson and Goldsmith-Pinkham's model: offence, defence and two home terms for each team.

    `alpha` is how alike the teams' terms are and `mu` their mean; `home_alpha` and `home_mu` are
    the same for the home terms. Each is a prior, or a number that fixes it. By default the priors
    of the means are scaled to the scores. `max_score` bounds a score, and `half_life` is the age
    in days at which a match counts half.
    """

    home_alpha: LogNormal | PositiveFloat = _CONCENTRATION
    home_mu: LogNormal | PositiveFloat | None = None

    def read(self, data: Any) -> pd.DataFrame:
        table = data_io.read_results(data)
        if data_io.is_totals(table):
            raise data_io.DataError(
                "Season totals do not say who was at home, which the composite model needs. "
                "Give the matches, or use the simplified model."
            )
        return table

    def design(self, table: pd.DataFrame) -> Design:
        from .design import Design, Matches, Population

        matches = Matches.of(table, self.half_life, self.max_score)
        populations = (
            Population("", self.alpha, _scaled(self.mu, matches.usual_score, 1 / 2)),
            Population("home_", self.home_alpha, _scaled(self.home_mu, matches.usual_score, 1 / 8)),
        )
        return Design(matches, populations, self.max_score)


@options
class SimplifiedPoisson(_PoissonSpec):
    """Lai's model for the AUDL: offence and defence alone, from games or from season totals.

    The options are those of `CompositePoisson`. `max_score` and `half_life` need games.
    """

    def read(self, data: Any) -> pd.DataFrame:
        return data_io.read_results(data)

    def design(self, table: pd.DataFrame) -> Design:
        from .design import Design, Matches, Population, Totals

        observed: Matches | Totals
        if not data_io.is_totals(table):
            observed = Matches.of(table, self.half_life, self.max_score)
        elif self.max_score is None and self.half_life is None:
            observed = Totals.of(table)
        else:
            raise InputError("max_score and half_life need games. Leave them out for totals.")
        population = Population("", self.alpha, _scaled(self.mu, observed.usual_score, 1 / 2))
        return Design(observed, (population,), self.max_score)


def _scaled(given: Hyperprior | None, usual_score: float, share: float) -> Hyperprior:
    return LogNormal(share * max(usual_score, _LEAST_USUAL_SCORE), 1) if given is None else given


def _not_exact(cause: str) -> str:
    return (
        f"The classic sampler partitions plain Poisson counts, so it is not exact with {cause}. "
        "Use the default sampler."
    )
