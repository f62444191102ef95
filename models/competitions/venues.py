"""Reading fixtures in the light of the results that they follow."""

import logging
from typing import Any

import pandas as pd

from sportsbayes.data_io import is_totals, read_fixtures, recording

_log = logging.getLogger(__name__)


def fixtures_after(results: pd.DataFrame, source: Any, **options: Any) -> pd.DataFrame:
    """`read_fixtures`, but where no result had a home side, no fixture has unless it says so."""
    fixtures = read_fixtures(source, **options)
    if is_totals(results) or not results["neutral"].all() or fixtures["neutral"].any():
        return fixtures
    with recording() as account:
        read_fixtures(source, **options)
    fields = {ours for columns in account.columns.values() for _, ours in columns}
    if "neutral" in fields or options.get("neutral") is not None:
        return fixtures
    _log.warning(
        "Every result was on neutral ground, so the fixtures are taken to be too. "
        "If they are not, give them a column called neutral."
    )
    return fixtures.assign(neutral=True)
