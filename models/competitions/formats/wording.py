"""A format in words, for the terminal and the report."""

from sportsbayes.data_io.errors import counted, listed

from .format import Format, Gap, Places, Zones

_TIE_BREAKS = {
    "difference": "goal difference",
    "scored": "goals scored",
    "away_scored": "away goals",
    "wins_before_shootout": "wins without a shoot-out",
    "head_to_head": "head-to-head points",
    "head_to_head_scored": "head-to-head goals",
    "head_to_head_away_scored": "head-to-head away goals",
}


def describe(format: Format) -> str:
    """Its name, points, tie-breaks, split, zones and notes."""
    points = [f"{format.win:g} for a win"]
    points += [f"{format.draw:g} for a draw"] * (format.draws or format.overtime_loss is None)
    points += [f"{format.loss:g} for a loss"] * bool(format.loss)
    if format.overtime_loss is not None:
        points.append(f"{format.overtime_loss:g} for a loss in overtime or a shoot-out")
    breaks = [_TIE_BREAKS.get(name) or in_words(name) for name in format.tie_breaks]
    sentences = [
        f"Format: {format.name}.",
        f"Points: {listed(points)}{', ranked per game' * format.per_game}.",
        f"Tie-breaks: {', '.join([*breaks, 'lots'])}.",
    ]
    if format.split:
        sizes = listed(len(group.places) for group in format.split)
        halved = ", some with their points halved" * any(group.halved for group in format.split)
        after = counted(format.meetings or 0, "meeting")
        sentences.append(f"After {after} the table splits into groups of {sizes}{halved}.")
    if not format.cup:
        unknown = "No zones are known." if format.zones is None else "No team is relegated."
        sentences.append(f"Zones: {zones}." if (zones := _zones(format.zones or {})) else unknown)
    return " ".join([*sentences, *map(_gap, format.gaps), *format.notes])


def in_words(key: str) -> str:
    """A key as text: `promotion_playoff` is "promotion play-off"."""
    text = key.replace("head_to_head", "head-to-head").replace("playoff", "play-off")
    return text.replace("_", " ")


def _zones(zones: Zones) -> str:
    return "; ".join(f"{in_words(name)}, {_places(zone)}" for name, zone in zones.items() if zone)


def _gap(gap: Gap) -> str:
    apart = f"{gap.at_least:g} points or more apart"
    if gap.at_most is not None:
        apart = f"within {gap.at_most:g} points" if gap.at_most else "level on points"
    return f"If {listed(map(_place, gap.between))} are {apart}: {_zones(gap.zones) or 'none'}."


def _places(zone: Places) -> str:
    first, last = zone
    if first < last == -1:
        return f"the last {-first}"
    return _place(first) if first == last else f"{_place(first)} to {_place(last)}"


def _place(place: int) -> str:
    if place < 0:
        return "last" if place == -1 else f"{_place(-place)} last"
    endings = {} if place % 100 // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}
    return f"{place}{endings.get(place % 10, 'th')}"
