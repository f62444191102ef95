"""Pictures of the sampler's work, for any fit."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import rankdata

from sportsbayes.data_io.errors import OptionError
from sportsbayes.models import Fit

from ..posterior import key_parameters, posterior_draws, prior_draws
from .style import BLUE, GREY, PALE, canvas, literal, styled

_POINTS_PER_CHAIN = 400
_RANK_BINS = 20
_ROW_INCHES = 1.05


@styled
def plot_traces(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """Each chain's path beside the posterior, by default for the global and the worst-mixing
    parameters. `parameters` are labels from `fit.convergence`."""
    names, draws = _chosen(fit, parameters, among=fit.convergence.index)
    figure, every = _grid(names), math.ceil(draws.shape[2] / _POINTS_PER_CHAIN)
    at = np.arange(0, draws.shape[2], every)
    for axes, chains in zip(figure.axes, draws, strict=True):
        axes.plot(at, chains[:, at].T, linewidth=0.5, alpha=0.75)
        counts, edges = np.histogram(chains, 30)
        start = 1.03 * draws.shape[2]
        ends = start * (1 + 0.22 * counts / counts.max())
        axes.stairs(ends, edges, baseline=start, orientation="horizontal", fill=True, color=GREY)
        axes.set(xticks=[0, draws.shape[2]], xlim=(0, 1.25 * start))
        axes.yaxis.set_major_locator(MaxNLocator(3))
    return figure


@styled
def plot_ranks(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """Each chain's histogram of ranks among all the draws. Chains that agree are level."""
    names, draws = _chosen(fit, parameters, among=fit.convergence.index)
    figure, edges = _grid(names), np.linspace(0, 1, _RANK_BINS + 1)
    for axes, chains in zip(figure.axes, draws, strict=True):
        ranks = (rankdata(chains).reshape(chains.shape) - 0.5) / chains.size
        heights = np.array([np.histogram(chain, edges, density=True)[0] for chain in ranks])
        gap = 1.1 * heights.max()
        for chain, height in enumerate(heights):
            floor = -gap * chain
            axes.stairs(floor + height, edges, baseline=floor, fill=True, color=f"C{chain}")
        axes.hlines(1 - gap * np.arange(len(heights)), 0, 1, "black", linewidth=0.5)
        axes.set_axis_off()
    return figure


@styled
def plot_prior_posterior(fit: Fit, parameters: Sequence[str] | None = None) -> Figure:
    """The prior in grey behind the posterior in blue, each scaled to its own peak."""
    priors = prior_draws(fit)
    names, draws = _chosen(fit, parameters, among=priors.index)
    figure = _grid(names)
    for axes, prior, posterior in zip(figure.axes, priors.loc[names].values, draws, strict=True):
        ends = [*np.quantile(prior, [0.02, 0.9]), *np.quantile(posterior, [0.002, 0.99])]
        span = min(ends), max(ends)
        for values, bins, colour, alpha in ((prior, 16, PALE, 1), (posterior, 48, BLUE, 0.75)):
            counts, edges = np.histogram(values, bins, span)
            axes.stairs(counts / counts.max(), edges, fill=True, color=colour, alpha=alpha)
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def _chosen(
    fit: Fit, parameters: Sequence[str] | None, among: pd.Index
) -> tuple[list[str], np.ndarray]:
    if parameters is None:
        parameters = [name for name in key_parameters(fit) if name in among]
    names = [parameters] if isinstance(parameters, str) else list(parameters)
    if not names or not set(names) <= set(among):
        raise OptionError("parameters", f"must be labels such as {among[0]!r}, not {names!r}.")
    return names, posterior_draws(fit)[fit.convergence.index.get_indexer(names)]


def _grid(names: list[str]) -> Figure:
    """Two panels abreast, with fixed margins: solving for them would double the time taken."""
    columns = min(2, len(names))
    rows = math.ceil(len(names) / columns)
    figure, margin = canvas(_ROW_INCHES * rows, layout=None), 0.23 / (_ROW_INCHES * rows)
    cells = figure.add_gridspec(
        rows, columns, left=0.1, right=0.98, top=1 - margin, bottom=margin, hspace=0.8, wspace=0.28
    )
    for position, name in enumerate(names):
        axes = figure.add_subplot(cells[position])
        axes.set_title(literal(name, 30), fontsize=9, pad=3)
        axes.tick_params(labelsize=8, length=2, pad=2)
    return figure
