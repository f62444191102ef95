"""The errors that a user can mend, and the wording that messages share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

type Spelling = Callable[[str, object], str]


class InputError(ValueError):
    """Something that the user gave cannot be used. Any other error is a fault of ours."""


class DataError(InputError):
    """Data that cannot be used. The message names the file, the row, the value and the remedy."""


class OptionError(InputError):
    """An option's value cannot be used. The message is its `name`, then the `problem`."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"{option(self.name).removesuffix('=')} {self.problem}"


def _as_argument(name: str, value: object) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


_spellings: list[Spelling] = [_as_argument]


def option(name: str, value: object = None) -> str:
    """How this user writes an option: `season='2024'` in Python, `--season 2024` in a shell."""
    return spelling()(name, value)


def spelling() -> Spelling:
    """What `option` now writes with, to hand to another process."""
    return _spellings[-1]


@contextmanager
def options_spelt(how: Spelling) -> Iterator[None]:
    """Have the messages made inside the block write options as `how(name, value)` does."""
    _spellings.append(how)
    try:
        yield
    finally:
        _spellings.pop()


def quoted(text: str, longest: int = 60) -> str:
    """Users' text as a message shows it: short, and with control characters escaped."""
    return repr(text if len(text) <= longest else f"{text[:longest]}...")


def listed(items: Iterable[object], most: int = 8) -> str:
    """`items` as "a, b and c", or the first few and how many more there are."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)


def counted(count: int, thing: str) -> str:
    """'1 row', '2 rows' or '2 matches'."""
    ending = "" if count == 1 else "es" if thing.endswith("ch") else "s"
    return f"{count:,} {thing}{ending}"
