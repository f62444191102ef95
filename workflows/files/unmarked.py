"""Knowing our files by their content, in a folder that has no list of what we wrote.

Release 0.1 kept no such list. A doubtful file is the user's, since a refusal loses nothing.
"""

import csv
import re
from pathlib import Path

from .. import results
from .records import read_json

_HEADINGS = {
    results.STROKES_GAINED: "player,player_id,season,tournament,course,round,holes,putts,sg_",
    results.RATINGS: "team,group,offence,defence,strength,lower,upper,rank",
    results.FORECAST: "date,home,away,p_home,p_draw,p_away,home_mean,away_mean",
    results.SEASON: "team,division,position,played,points,expected_points,lower,upper,",
    results.MARKETS: "fixture,date,home,away,market,line,selection,probability,push,fair_odds",
    results.BACKTEST: "date,home,away,home_score,away_score,p_home,p_draw,p_away,",
    results.COMPARISON: "fit,rank,elpd_diff,dse,p_worse,",
    results.SEASON_GAINS: "player,player_id,season,rounds,holes,putts,sg_distance,sg_spatial,",
}
_PAGE_BESIDE = {results.COMPARISON: results.COMPARISON_PAGE, results.SEASON_GAINS: results.INDEX}
_PAGE_END = re.compile(rb"<footer>Made by sportsbayes [^<]*</footer>\s*</body>\s*</html>\Z")
_INDEX_SUBTITLE = b"A report for each tournament or season"
# A set's page is written last. This allows for coarse clocks, and for copying the folder.
_LATER_SECONDS = 2


def looks_ours(path: Path) -> bool:
    """Whether `path` is as a command left it: nobody's own file, and not edited since."""
    event = read_json(path.with_name(results.RECORD))
    if event.keys() == {"entry", "files"}:
        sizes = event["files"]
        is_listed = sizes.get(path.name) == path.stat().st_size
        return path.name == results.RECORD or (is_listed and _no_later(path, results.RECORD))
    if path.name == results.MANIFEST:
        return read_json(path).keys() == {"sportsbayes", "entries"}
    if path.suffix.lower() in (".html", ".htm"):
        return _is_page(path)
    if path.name != results.FIT and path.name not in _HEADINGS:
        return False
    page = path.with_name(_PAGE_BESIDE.get(path.name, results.REPORT))
    if not (page.is_file() and _is_page(page) and _no_later(path, page.name)):
        return False
    return b"sportsbayes_version" in path.read_bytes() if path.suffix == ".nc" else _is_table(path)


def _no_later(path: Path, sibling: str) -> bool:
    return path.stat().st_mtime <= path.with_name(sibling).stat().st_mtime + _LATER_SECONDS


def _is_page(path: Path) -> bool:
    html = path.read_bytes()
    is_whole = html.startswith(b"<!doctype html>") and bool(_PAGE_END.search(html[-200:]))
    return is_whole and (path.name != results.INDEX or _INDEX_SUBTITLE in html)


def _is_table(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        if not file.readline().startswith(f"\ufeff{_HEADINGS[path.name]}"):
            return False
        file.seek(0)
        try:
            return len({len(row) for row in csv.reader(file)}) == 1
        except csv.Error:
            return False
