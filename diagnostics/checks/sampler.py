"""Whether the draws can be trusted to describe the posterior."""

import math

import pandas as pd

from sportsbayes.data_io.errors import listed, option
from sportsbayes.models import Fit, PuttingFit
from sportsbayes.models.sampling.convergence import MAX_RHAT, MIN_ESS

from ..posterior import summary
from .check import Check

# As a share of the posterior sd. An ESS of 400 gives 0.05.
_MAX_MONTE_CARLO_ERROR = 0.1
_LEAST_ACCEPTANCE = 0.05
_ACCEPT = "accept_"


def sampler_checks(fit: Fit) -> list[Check]:
    """R-hat, ESS, Monte Carlo error, and whichever of acceptance and divergences was recorded."""
    checks = [_r_hat(fit), _ess(fit), _monte_carlo_error(fit)]
    stats = fit.idata["sample_stats"].data_vars if "sample_stats" in fit.idata else {}
    if any(str(name).startswith(_ACCEPT) for name in stats):
        checks.append(_acceptance(fit))
    if "diverging" in stats:
        checks.append(_divergences(fit))
    return checks


def remedy(fit: Fit) -> str:
    """What to do about chains that have not mixed."""
    default = (
        f"the default sampler ({option('sampler', 'gibbs')}), which draws from the same posterior"
    )
    if fit.sampler == "classic" and isinstance(fit, PuttingFit):
        return (
            "The classic sampler mixes badly on real greens, where balls that lie close together "
            f"hold each other in place, and more draws will not mend that: use {default}."
        )
    shortfall = max(2.0, 1.5 * MIN_ESS / max(fit.min_ess, 1.0))
    draws = 1000 * math.ceil(shortfall * fit.idata["posterior"].sizes["draw"] / 1000)
    longer = (
        f"Refit without {option('draws')}, which samples until it converges, "
        f"or with {option('draws', draws)}"
    )
    if fit.sampler != "gibbs":
        return f"{longer}; or use {default}."
    return f"{longer}; if that fails, try narrower priors or {option('sampler', 'nuts')}."


def _r_hat(fit: Fit) -> Check:
    table = fit.convergence[["r_hat"]].sort_values("r_hat", ascending=False)
    worst = f"{fit.max_rhat:.3f}, for {table.index[0]}"
    if high := (table["r_hat"] > MAX_RHAT).sum():
        found = f"R-hat is above {MAX_RHAT} for {high:,} of {len(table):,} parameters"
        return Check("r_hat", "fail", table, f"{found} (worst {worst}). {remedy(fit)}")
    return Check("r_hat", "pass", table, f"The chains agree: the largest R-hat is {worst}.")


def _ess(fit: Fit) -> Check:
    sizes = fit.convergence[["ess_bulk", "ess_tail"]]
    least = sizes.min(axis=1)
    table = sizes.iloc[least.argsort()]
    bulk, tail = (f"{sizes[kind].min():,.0f} ({sizes[kind].idxmin()})" for kind in sizes)
    found = f"The least bulk ESS is {bulk} and the least tail ESS {tail}"
    if low := (least < MIN_ESS).sum():
        short = f"{low:,} of {len(table):,} parameters fall short of {MIN_ESS}"
        return Check("ess", "fail", table, f"{found}: {short}. {remedy(fit)}")
    return Check("ess", "pass", table, f"{found}; {MIN_ESS} is enough.")


def _monte_carlo_error(fit: Fit) -> Check:
    table = summary(fit)
    share = (table["mcse_mean"] / table["sd"]).fillna(1.0)
    found = (
        f"Monte Carlo error in a mean is up to {share.max():.1%} of the posterior sd, "
        f"for {share.idxmax()}."
    )
    if share.max() > _MAX_MONTE_CARLO_ERROR:
        return Check("mcse", "fail", table, f"{found} {remedy(fit)}")
    return Check("mcse", "pass", table, found)


def _acceptance(fit: Fit) -> Check:
    by_chain = pd.DataFrame(
        {
            str(name).removeprefix(_ACCEPT): rates.mean("draw").values
            for name, rates in fit.idata["sample_stats"].data_vars.items()
            if str(name).startswith(_ACCEPT)
        }
    )
    table = pd.DataFrame({"acceptance": by_chain.mean(), "lowest_chain": by_chain.min()})
    table = table.rename_axis("block")
    rates = table["acceptance"]
    stuck = [f"{block} ({rate:.1%})" for block, rate in rates[rates < _LEAST_ACCEPTANCE].items()]
    if not stuck:
        lowest = f"the lowest rate is {rates.min():.0%}, for {rates.idxmin()}"
        return Check("acceptance", "pass", table, f"Every block moves: {lowest}.")
    found = f"Few proposals are accepted for {listed(stuck)}."
    if fit.converged:
        return Check("acceptance", "note", table, f"{found} The chains mixed all the same.")
    return Check("acceptance", "fail", table, f"{found} {remedy(fit)}")


def _divergences(fit: Fit) -> Check:
    stats = fit.idata["sample_stats"]
    table = stats["diverging"].sum("draw").to_series().to_frame("divergences")
    table["acceptance"] = stats["acceptance_rate"].mean("draw").values
    if count := table["divergences"].sum():
        sentence = (
            f"NUTS diverged in {count:,} of {stats['diverging'].size:,} draws, so it may have "
            "missed part of the posterior. Check it against the default sampler "
            f"({option('sampler', 'gibbs')})."
        )
        return Check("divergences", "fail", table, sentence)
    accepted = f"accepted {table['acceptance'].mean():.0%} of its moves"
    return Check("divergences", "pass", table, f"NUTS never diverged, and {accepted}.")
