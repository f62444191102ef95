"""Pictures of any fit: ArviZ's, of the sampler's work, on axes that are laid out here."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import arviz_plots
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from sportsbayes.data_io.errors import InputError
from sportsbayes.models import Fit

from ..checks.predictive import replicates
from ..posterior import checked_labels, draws_of, for_arviz, key_parameters, prior_draws
from .style import BLUE, GREY, INK, SERIES, canvas, literal, styled

_POINTS_PER_CHAIN = 400
# The test of ranks takes draws to be independent, as this many in all are in a converged fit.
_RANKED_DRAWS = 400
_REPLICATES_SHOWN = 30
_MOST_VARIABLES = 8
_ROW_INCHES = 1.05

type Ticked = Literal["x", "y", "both"]


@styled
def plot_traces(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """`az.plot_trace`, by default for the global and the worst-mixing parameters.

    `parameters` are labels from `fit.convergence`.
    """
    names = _chosen(fit, parameters, among=fit.convergence.index)
    posterior = for_arviz(draws_of(fit, names))
    posterior = posterior.thin(draw=math.ceil(posterior.sizes["draw"] / _POINTS_PER_CHAIN))
    visuals = {"trace": {"width": 0.5, "alpha": 0.75}, "xlabel": False, "ticklabels": False}
    return _drawn(arviz_plots.plot_trace, names, "y", {"posterior": posterior}, visuals)


@styled
def plot_ranks(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """`az.plot_rank`: each chain's ECDF of ranks, less a uniform one. Chains that agree stay
    near 0, and the points behind a failed test are marked."""
    names = _chosen(fit, parameters, among=fit.convergence.index)
    draws = draws_of(fit, names)
    if draws.shape[1] < 2:
        raise InputError("Ranks compare chains, and this fit has one.")
    every = math.ceil(draws[0].size / _RANKED_DRAWS)
    visuals = {"ecdf_lines": {"width": 0.8}, "xlabel": False}
    posterior = for_arviz(draws[..., ::every])
    figure = _drawn(arviz_plots.plot_rank, names, "y", {"posterior": posterior}, visuals)
    for axes in figure.axes:
        for p_value in axes.texts:
            p_value.set(size=7)
        for marks in axes.collections:
            if isinstance(marks, PathCollection):
                marks.set_sizes([4])
    return figure


@styled
def plot_prior_posterior(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """`az.plot_prior_posterior`: the prior in grey, without its far tails, and the posterior in
    blue."""
    priors = prior_draws(fit)
    names = _chosen(fit, parameters, among=priors.index)
    posterior = draws_of(fit, names)
    prior = np.array(list(map(_in_sight, priors.loc[names].values, posterior)))
    groups = {"prior": for_arviz(prior[:, None]), "posterior": for_arviz(posterior)}
    colours = {"group": {"prior": GREY, "posterior": BLUE}}
    visuals = {"dist": {"width": 1.3}}
    figure = _drawn(
        arviz_plots.plot_prior_posterior, names, "x", groups, visuals, colours, kind="kde"
    )
    figure.legends.clear()  # It would cover a panel.
    return figure


def _in_sight(prior: np.ndarray, posterior: np.ndarray) -> np.ndarray:
    """The prior's draws, resampled without the tails that would squeeze the picture to a line."""
    low, high = np.quantile(prior, [0.02, 0.95])
    near = (prior >= min(low, posterior.min())) & (prior <= max(high, posterior.max()))
    return np.resize(prior[near], len(prior)) if near.any() else prior


@styled
def plot_predictive(fit: Fit) -> Figure:
    """The ECDF of each observed variable in black, over those of its replicates."""
    variables = dict(list(replicates(fit).items())[:_MOST_VARIABLES])
    figure = _grid(list(variables), "both", row_inches=2.4)
    for axes, (observed, replicated) in zip(figure.axes, variables.values(), strict=True):
        shares = np.linspace(0, 1, 201)
        for values in replicated[:: math.ceil(len(replicated) / _REPLICATES_SHOWN)]:
            axes.plot(_quantiles(values, shares), shares, color=BLUE, alpha=0.2, linewidth=0.8)
        axes.plot(_quantiles(observed, shares), shares, color=INK, linewidth=1.3)
    return figure


def _quantiles(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.quantile(values.astype(float), shares, method="inverted_cdf")


def _chosen(fit: Fit, parameters: Sequence[str] | None, among: pd.Index) -> list[str]:
    if parameters is None:
        parameters = [name for name in key_parameters(fit) if name in among] or among[:6].tolist()
    return checked_labels(parameters, among)


def _drawn(
    plot: Callable[..., Any],
    names: list[str],
    ticked: Ticked,
    groups: dict[str, xr.Dataset],
    visuals: dict[str, Any],
    colours: dict[str, dict[Any, str]] | None = None,
    **options: Any,
) -> Figure:
    """Have ArviZ fill a panel for each name. Its own figures would stay open in pyplot.

    `colours` maps a dimension to the colour of each of its labels: by default, of each chain.
    """
    figure, posterior = _grid(names, ticked), groups["posterior"]
    by_chain = {chain: SERIES[chain % len(SERIES)] for chain in range(posterior.sizes["chain"])}
    ((dim, colour_of),) = (colours or {"chain": by_chain}).items()
    panels = xr.Dataset(
        {"figure": np.array(figure, object), "plot": ("parameter", np.array(figure.axes, object))},
        {"parameter": posterior["parameter"]},
    )
    # ArviZ warns of draws that are few or never move, which the checks say in words.
    with warnings.catch_warnings(action="ignore"):
        collection = arviz_plots.PlotCollection(
            posterior.isel({dim: 0}, missing_dims="ignore", drop=True).expand_dims(
                {dim: list(colour_of)}
            ),
            xr.DataTree(panels),
            aes={"color": [dim]},
            color=list(colour_of.values()),
            backend="matplotlib",
        )
        tree = xr.DataTree.from_dict(groups)
        plot(tree, plot_collection=collection, visuals=visuals | {"title": False}, **options)
    return figure


def _grid(names: list[str], ticked: Ticked, row_inches: float = _ROW_INCHES) -> Figure:
    """Two panels abreast, with fixed margins: solving for them would double the time taken.

    Ticks cost as much again, so only an axis whose values matter has them.
    """
    columns = min(2, len(names))
    rows = math.ceil(len(names) / columns)
    figure, margin = canvas(row_inches * rows, layout=None), 0.23 / (row_inches * rows)
    gap = 0.84 / row_inches
    cells = figure.add_gridspec(
        rows, columns, left=0.1, right=0.98, top=1 - margin, bottom=margin, hspace=gap, wspace=0.28
    )
    for position, name in enumerate(names):
        axes = figure.add_subplot(cells[position])
        axes.set_title(literal(name, 30), fontsize=9, pad=3)
        axes.xaxis.set_major_locator(NullLocator() if ticked == "y" else MaxNLocator(4))
        axes.yaxis.set_major_locator(NullLocator() if ticked == "x" else MaxNLocator(3))
        axes.tick_params(ticked, labelsize=8, length=2, pad=2)
    return figure
