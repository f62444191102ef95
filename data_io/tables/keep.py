"""Which of a file's other columns the user wants carried along."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sportsbayes.data_io.tables.layout import heading_key

type Names = str | Collection[str] | Mapping[str, Collection[str]]


@dataclass(frozen=True)
class Keep:
    """The columns that every file must have, and those to take where they are found."""

    required: Names = ()
    optional: Names = ()

    def of_kind(self, kind: str) -> "Keep":
        """As plain names, for one kind of table. Each may be a name, several, or some by kind."""
        return Keep(_names(self.required, kind), _names(self.optional, kind))

    def locate(self, headings: Sequence[str], kind: str) -> dict[str, list[int]]:
        """Where each wanted column stands. An exact heading comes before one spelt alike."""
        places = {}
        for asked in (*self.required, *self.optional):
            for name in (name for form in forms(asked, kind) for name in form):
                exact = [at for at, heading in enumerate(headings) if heading.strip() == name]
                key = heading_key(name)
                alike = [at for at, text in enumerate(headings) if key and heading_key(text) == key]
                if exact or alike:
                    places[name] = exact or alike
        return places


NOTHING = Keep()


def forms(name: str, kind: str) -> list[tuple[str, ...]]:
    """The sets of columns that can stand for `name`: itself, or in matches one for each side."""
    return [(name,), (f"home_{name}", f"away_{name}")] if kind == "matches" else [(name,)]


def _names(names: Names, kind: str) -> tuple[str, ...]:
    if isinstance(names, Mapping):
        names = names.get(kind, ())
    return (names,) if isinstance(names, str) else tuple(map(str, () if names is None else names))
