"""How many times a season or a tournament may be played out."""

from numbers import Integral

from sportsbayes.data_io.errors import InputError, OptionError

MAX_SIMULATIONS = 1_000_000
# Simulations times teams, all of whose final points and places are kept.
MAX_FINAL_POINTS = 50_000_000
# Simulations times remaining fixtures.
MAX_MATCHES_PLAYED = 1_000_000_000
# Matches ranked at once: this bounds memory.
_MATCHES_AT_ONCE = 1_500_000


def check_runs(runs: int, teams: int = 1, fixtures: int = 1) -> None:
    """Refuse a number of simulations that is not one, or is past the limits."""
    if not (isinstance(runs, Integral) and 1 <= runs <= MAX_SIMULATIONS):
        raise OptionError(
            "simulations", f"must be a whole number from 1 to {MAX_SIMULATIONS:,}, not {runs!r}."
        )
    if runs > (most := min(MAX_FINAL_POINTS // teams, MAX_MATCHES_PLAYED // max(fixtures, 1))):
        raise InputError(
            f"With {teams:,} teams and {fixtures:,} fixtures left, "
            f"simulations can be at most {most:,}."
        )


def batches(runs: int, matches: int) -> list[slice]:
    """The runs, in even batches of a size that suits so many matches each."""
    count = min(runs, -(-runs * max(matches, 1) // _MATCHES_AT_ONCE))
    return [slice(runs * k // count, runs * (k + 1) // count) for k in range(count)]
