"""Whether the draws can be trusted to describe the posterior."""

import math

import pandas as pd

from sportsbayes.data_io.errors import listed, option
from sportsbayes.models import Fit
from sportsbayes.models.sampling.convergence import MAX_RHAT, MIN_ESS

from ..posterior import key_parameters, summary
from .check import Check

# As a share of the posterior sd. An ESS of 400 gives 0.05.
_MAX_MONTE_CARLO_ERROR = 0.1
_LEAST_ACCEPTANCE = 0.05
_ACCEPT = "accept_"


def sampler_checks(fit: Fit, remedy: str) -> list[Check]:
    """R-hat, ESS, Monte Carlo error, and whichever of acceptance and divergences was recorded."""
    checks = [check(fit, remedy) for check in (_r_hat, _ess, _monte_carlo_error)]
    stats = fit.idata["sample_stats"].data_vars if "sample_stats" in fit.idata else {}
    if any(str(name).startswith(_ACCEPT) for name in stats):
        checks.append(_acceptance(fit, remedy))
    if "diverging" in stats:
        checks.append(_divergences(fit))
    return checks


def remedy(fit: Fit) -> str:
    """What to do about chains that have not mixed."""
    shortfall = max(2.0, 1.5 * MIN_ESS / max(fit.min_ess, 1.0))
    draws = 1000 * math.ceil(shortfall * fit.idata["posterior"].sizes["draw"] / 1000)
    longer = (
        f"Refit without {option('draws')}, which samples until it converges, "
        f"or with {option('draws', draws)}"
    )
    if not _has_own_sampler(fit):
        return (
            f"{longer}; if that fails, look for terms that the data cannot tell apart, and try "
            "narrower priors."
        )
    if fit.sampler != "gibbs":
        default = f"the default sampler ({option('sampler', 'gibbs')})"
        return f"{longer}; or use {default}, which draws from the same posterior."
    return f"{longer}; if that fails, try narrower priors or {option('sampler', 'nuts')}."


def _has_own_sampler(fit: Fit) -> bool:
    """Whether our kernels can sample the whole of this model."""
    return "gibbs" in fit.spec.samplers and not fit.changed


def _r_hat(fit: Fit, remedy: str) -> Check:
    table = fit.convergence[["r_hat"]].sort_values("r_hat", ascending=False)
    worst = f"{fit.max_rhat:.3f}, for {table.index[0]}"
    if high := (table["r_hat"] > MAX_RHAT).sum():
        found = f"R-hat is above {MAX_RHAT} for {high:,} of {len(table):,} parameters"
        return Check("r_hat", "fail", table, f"{found} (worst {worst}). {remedy}")
    return Check("r_hat", "pass", table, f"The chains agree: the largest R-hat is {worst}.")


def _ess(fit: Fit, remedy: str) -> Check:
    sizes = fit.convergence[["ess_bulk", "ess_tail"]]
    least = sizes.min(axis=1)
    table = sizes.iloc[least.argsort()]
    bulk, tail = (f"{sizes[kind].min():,.0f} ({sizes[kind].idxmin()})" for kind in sizes)
    found = f"The least bulk ESS is {bulk} and the least tail ESS {tail}"
    if low := (least < MIN_ESS).sum():
        short = f"{low:,} of {len(table):,} parameters fall short of {MIN_ESS}"
        return Check("ess", "fail", table, f"{found}: {short}. {remedy}")
    return Check("ess", "pass", table, f"{found}; {MIN_ESS} is enough.")


def _monte_carlo_error(fit: Fit, remedy: str) -> Check:
    table = summary(fit, key_parameters(fit))
    share = (table["mcse_mean"] / table["sd"]).fillna(1.0)
    found = (
        f"Monte Carlo error in a mean is up to {share.max():.1%} of the posterior sd, "
        f"for {share.idxmax()}."
    )
    if share.max() > _MAX_MONTE_CARLO_ERROR:
        return Check("mcse", "fail", table, f"{found} {remedy}")
    return Check("mcse", "pass", table, found)


def _acceptance(fit: Fit, remedy: str) -> Check:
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
    return Check("acceptance", "fail", table, f"{found} {remedy}")


def _divergences(fit: Fit) -> Check:
    stats = fit.idata["sample_stats"].to_dataset()
    # Where several steps are NUTS, each statistic has one more dimension.
    diverged = stats["diverging"].values.reshape(stats.sizes["chain"], stats.sizes["draw"], -1)
    table = pd.DataFrame({"divergences": diverged.any(axis=2).sum(axis=1)}).rename_axis("chain")
    if "acceptance_rate" in stats:
        table["acceptance"] = stats["acceptance_rate"].values.reshape(len(table), -1).mean(axis=1)
    if not (count := table["divergences"].sum()):
        return Check("divergences", "pass", table, "NUTS never diverged.")
    advice = (
        f"Check it against the default sampler ({option('sampler', 'gibbs')})."
        if _has_own_sampler(fit) and fit.sampler == "nuts"
        else "Write hierarchical terms in non-centred form, or try narrower priors."
    )
    sentence = (
        f"NUTS diverged in {count:,} of {diverged[..., 0].size:,} draws, so it may have missed "
        f"part of the posterior. {advice}"
    )
    return Check("divergences", "fail", table, sentence)
