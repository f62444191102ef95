"""The page over a folder of refits. It imports nothing heavier than pandas."""

from collections.abc import Iterable
from urllib.parse import quote

import numpy as np
import pandas as pd

from .page import Target, write_page


def write_index(
    fits: pd.DataFrame,
    path: Target,
    *,
    season: pd.DataFrame | None = None,
    title: str | None = None,
    notices: Iterable[str] = (),
) -> None:
    """Write a page that lists `fits` and links to their reports.

    `fits` has `name`, `status`, `report` (a path from the page's folder, or empty) and any more
    columns. `season` is strokes gained by season, with putting `skill` if it has been rated.
    """
    fits = fits.reindex(columns=list(dict.fromkeys(["name", "status", *fits, "report"])))
    # Quoting the colon keeps any path from being read as a scheme.
    links = [quote(report) if isinstance(report, str) else "" for report in fits["report"]]
    if season is not None:
        season = season.assign(**{name: np.nan for name in ("skill", "note") if name not in season})
    content = {"fits": fits.drop(columns="report"), "links": links, "season": season}
    write_page("index.html", path, title or "Fits", notices, **content)
