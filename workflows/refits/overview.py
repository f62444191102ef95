"""What a folder holds, in a line for each kind of data. Each event's report says more."""

from sportsbayes.data_io.errors import counted, listed

from .events import Event

# What an event of each kind is, and what its rows are.
_NOUNS = {
    "putts": ("tournament", "first putt"),
    "matches": ("league season", "match"),
    "rounds": ("set", "golf result"),
    "totals": ("season table", "team"),
}


def overview(events: list[Event]) -> list[str]:
    by_kind = {kind: [event for event in events if event.kind == kind] for kind in _NOUNS}
    return [_of_kind(same, *_NOUNS[kind]) for kind, same in by_kind.items() if same]


def _of_kind(events: list[Event], event: str, row: str) -> str:
    parts = {part.digest: part for each in events for part in each.parts}.values()
    files = counted(len({source for each in events for source in each.sources}), "file")
    rows = sum(part.rows for part in parts)
    facts = [counted(rows, row)]
    if teams := {team for part in parts for team in part.teams}:
        played = sum(part.results for part in parts)
        facts += [f"{played:,} played", f"{rows - played:,} unplayed", counted(len(teams), "team")]
    if dated := [part for part in parts if part.first]:
        first, last = min(part.first for part in dated), max(part.last for part in dated)
        facts.append(f"from {first[:10]} to {last[:10]}")
    names = listed((each.name for each in events), 4)
    return f"{counted(len(events), event)} in {files} ({names}): {', '.join(facts)}."
