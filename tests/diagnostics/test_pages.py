"""Every kind of page, as a reader sees it in headless Chromium."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from sportsbayes import diagnostics
from sportsbayes.models import SpatialPutting, simulate_putts
from support.names import AWKWARD, with_awkward_names

PHONE = {"width": 360, "height": 740}
LEAST_PICTURES = {
    **{"putting": 11, "goals": 7, "totals": 6, "forecast": 8},
    **{"backtest": 4, "comparison": 1, "index": 0},
}


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def pages(browser, tmp_path_factory, composite, simplified, totals, dynamic):
    folder, text = tmp_path_factory.mktemp("pages"), {"notices": AWKWARD, "title": AWKWARD[0]}
    putts = with_awkward_names(simulate_putts(players=144, seed=1), ["player"])
    full_field = SpatialPutting().fit(putts, seed=1, draws=100, tune=30, chains=2, cores=1)
    for name, fit in {"putting": full_field, "goals": composite, "totals": totals}.items():
        diagnostics.write_report(fit, folder / f"{name}.html", **text)
    tables = {"forecast": dynamic.predict(), "season": dynamic.simulate_season(simulations=500)}
    diagnostics.write_forecast_report(dynamic, folder / "forecast.html", **tables, **text)
    played = composite.played.reset_index(drop=True).assign(odds_home=2, odds_draw=3, odds_away=4)
    forecasts = played.join(composite.predict(played)[["p_home", "p_draw", "p_away"]])
    diagnostics.write_backtest_report({AWKWARD[1]: forecasts}, folder / "backtest.html", **text)
    comparison = diagnostics.compare({AWKWARD[0]: composite, AWKWARD[1]: simplified})
    diagnostics.write_comparison_report(comparison, folder / "comparison.html", **text)
    fits = pd.DataFrame({"name": AWKWARD, "status": "converged", "report": "goals.html"})
    season = full_field.strokes_gained("season")
    diagnostics.write_index(fits, folder / "index.html", season=season, **text)
    return folder


@pytest.mark.parametrize("name", LEAST_PICTURES)
def test_a_page_stands_alone_and_fits_a_phone(name, pages, browser):
    path, requests, complaints = pages / f"{name}.html", [], []
    page = browser.new_page(viewport=PHONE, offline=True)
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(what))
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    anchors = page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].map(a => a.hash)")

    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert complaints == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert len(widths) >= LEAST_PICTURES[name]
    assert np.all(widths)
    assert all(page.locator(anchor).count() == 1 for anchor in anchors)
    assert page.locator("script").count() == 0
    assert page.inner_text("h1") == AWKWARD[0]
    assert all(text in page.inner_text("main") for text in AWKWARD)
    assert path.stat().st_size < 10e6


def test_a_full_field_is_all_there_and_in_sight(pages, browser):
    page = browser.new_page(viewport=PHONE, offline=True)
    page.goto((pages / "putting.html").as_uri())
    gained = page.locator("td.key").first.bounding_box()
    assert gained["x"] + gained["width"] < PHONE["width"]
    assert page.locator("table").first.locator("tbody tr").count() == 144
    assert page.locator("td.green").count() == 18 + 72 + 72


def test_the_index_links_to_its_reports(pages, browser):
    page = browser.new_page(offline=True)
    page.goto((pages / "index.html").as_uri())
    assert "nor adjusted for the strength of each field" in page.inner_text("main")
    page.click("td a")
    page.wait_for_url((pages / "goals.html").as_uri())
    assert "strongest team" in page.inner_text(".answer")
