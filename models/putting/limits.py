"""The tables that one fit can take, checked before any work."""

import pandas as pd

from sportsbayes.data_io import DataError

from .design import GREEN_KEYS, located

MAX_PUTTS = 500_000
# With a field. The sampler keeps a matrix of each green's pairs of balls for each node of delta.
MAX_PUTTS_WITH_A_FIELD = 350_000
MAX_PUTTS_ON_A_GREEN = 500
MAX_PAIRS = 50_000_000
# Past this, the field is kept in about `THINNED_DRAWS` draws, which are the group `THINNED`.
MAX_PUTTS_WITH_EVERY_DRAW = 100_000
THINNED, THINNED_DRAWS = "thinned_posterior", 200


def check_size(table: pd.DataFrame, has_field: bool, stock: bool) -> None:
    """Refuse a table that one fit could not hold in memory. Only the `stock` model and sampler
    can do without most of the field's draws."""
    apart = "Fit each tournament by itself with refit, which also totals the season."
    with_a_field = MAX_PUTTS_WITH_A_FIELD if stock else MAX_PUTTS_WITH_EVERY_DRAW
    if len(table) > (limit := with_a_field if has_field else MAX_PUTTS):
        kind = "this model" if stock or not has_field else "a changed model, or by another sampler,"
        raise DataError(
            f"One fit of {kind} takes up to {limit:,} putts, and these are {len(table):,}. {apart}"
        )
    if not has_field or len(table) <= MAX_PUTTS_ON_A_GREEN:
        return
    sizes = table[located(table)].value_counts(GREEN_KEYS)
    if sizes.max() > MAX_PUTTS_ON_A_GREEN:
        green = dict(zip(GREEN_KEYS, map(str, sizes.idxmax()), strict=True))
        raise DataError(
            f"The green {green} has {sizes.max():,} putts, and the limit is "
            f"{MAX_PUTTS_ON_A_GREEN}. Tell rounds and tournaments apart with their columns, "
            "or choose the distance model."
        )
    if (pairs := (sizes**2).sum()) > MAX_PAIRS:
        crowd = pairs / sizes.sum()
        raise DataError(
            f"With about {crowd:.0f} putts to a green, one fit takes up to "
            f"{MAX_PAIRS / crowd:,.0f} putts, and these are {sizes.sum():,}. {apart}"
        )


def check_drills(table: pd.DataFrame) -> None:
    """A drill's miss stands as two putts, which beside real rounds would hide their three-putts."""
    if "drill" in table and table["drill"].any() and not table["drill"].all():
        raise DataError(
            f"{table['drill'].sum():,} of these {len(table):,} putts are drills, which do not say "
            "how many putts a miss would have taken. Fit the drills and the rounds apart."
        )
