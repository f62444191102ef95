from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.contour import ContourSet
from scipy.spatial.distance import cdist

from sportsbayes import diagnostics
from sportsbayes.diagnostics.plots.style import BLUE, RED, interval_plot, render, styled
from support.names import AWKWARD

PLOTS = {
    "putting": [
        *("traces", "ranks", "predictive", "prior_posterior", "leaderboard", "curve", "putt_rates"),
        *("statistics", "green", "slices", "betas", "expected_putts", "directions"),
    ],
    "composite": ["strength", "offence_defence", "home_advantage", "score_check"],
    "totals": ["offence_defence", "score_check"],
    "dynamic": ["ratings_history", "prior_posterior"],
}


def words(figure):
    drawing = ElementTree.fromstring(render(figure, "svg"))
    return [(text.text or "").strip() for text in drawing.findall(".//{*}text")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "plot"), [(name, p) for name in PLOTS for p in PLOTS[name]])
def test_a_plot_shows_in_jupyter_and_leaves_no_trace(name, plot, request):
    fit = request.getfixturevalue(name)
    open_figures, style = plt.get_fignums(), mpl.rcParams.copy()
    figure = getattr(diagnostics, f"plot_{plot}")(fit)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert plt.get_fignums() == open_figures
    assert mpl.rcParams.find_all("^(?!backend)") == style.find_all("^(?!backend)")


def test_arviz_draws_each_chain_under_the_user_s_own_name(simplified):
    names = [f"offence[{team}]" for team in AWKWARD[1:5]]
    for plot in (diagnostics.plot_ranks, diagnostics.plot_prior_posterior, diagnostics.plot_traces):
        figure = plot(simplified, names)
        assert set(names) <= set(words(figure))
    chains = simplified.idata["posterior"]["offence"].sel(team=AWKWARD[2])
    drawn = [line.get_ydata() for line in figure.axes[1].lines]
    np.testing.assert_allclose(drawn, chains[:, ::3])


def test_names_stay_text(putting, dynamic):
    figures = [
        diagnostics.plot_leaderboard(putting),
        diagnostics.plot_strength(dynamic),
        diagnostics.plot_season(dynamic.simulate_season(simulations=200)),
    ]
    for figure in figures:
        assert set(AWKWARD[:-1]) <= set(words(figure))
    assert set(AWKWARD[1:-1]) <= set(words(diagnostics.plot_ratings_history(dynamic, AWKWARD)))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.text(st.sampled_from("$\\^_{}%<&\x00\n\ud800a浦"), max_size=40))
@example(r"\$x^$")
def test_any_name_can_be_drawn(name):
    assert "label" in words(styled(interval_plot)([name], [0], [-1], [1], "label"))


def test_betas_are_coloured_by_sign(putting):
    betas = putting.betas().query("green == 'R2 H3'")["beta"]
    dots = diagnostics.plot_betas(putting, "R2 H3").axes[0].collections[-1]
    np.testing.assert_allclose(dots.get_offsets()[:, 1], betas)
    assert list(map(to_hex, dots.get_facecolors())) == np.where(betas > 0, RED, BLUE).tolist()


def test_a_green_shows_its_own_putts(putting):
    putts = putting.data.query("round == 2 and hole == 3 and putts == 1")
    holed = diagnostics.plot_green(putting, "R2 H3").axes[0].collections[0]
    np.testing.assert_allclose(holed.get_offsets(), putts[["x", "y"]])


def test_a_map_is_painted_only_near_balls(putting):
    balls = putting.data.query("round == 2 and hole == 3")[["x", "y"]].to_numpy()
    (bands,) = diagnostics.plot_expected_putts(putting, "R2 H3").axes[0].findobj(ContourSet)
    painted = np.vstack([path.vertices for path in bands.get_paths()])
    assert cdist(painted, [*balls, (0, 0)]).min(axis=1).max() < 10.5


def test_what_cannot_be_drawn_is_refused_with_the_remedy(putting, simplified, dynamic):
    with pytest.raises(ValueError, match="label such as 'R"):
        diagnostics.plot_green(putting, "the 19th")
    with pytest.raises(ValueError, match="labels such as 'nu'"):
        diagnostics.plot_traces(putting, ["mu"])
    with pytest.raises(ValueError, match="CompositePoisson"):
        diagnostics.plot_home_advantage(simplified)
    with pytest.raises(ValueError, match="DynamicRatings"):
        diagnostics.plot_ratings_history(simplified)
    with pytest.raises(ValueError, match="Nobody"):
        diagnostics.plot_ratings_history(dynamic, ["Nobody"])
