"""A column under a heading that we do not know, and the questions that can be put to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sportsbayes.data_io.matches.fields.scores import score_field
from sportsbayes.data_io.tables.cells import MISSING, truth
from sportsbayes.data_io.tables.sheet import Sheet

_SAMPLE = 60
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
NUMBER = re.compile(r"[-+]?[\d.,]+")
FILLERS = {"is", "was", "has", "went", "to", "match", "game", "fixture", "event", "flag"}
OF_A_TEAM = "home away visitor team club opp opponent h a coach manager referee player"


@dataclass
class Column:
    heading: str
    sheet: Sheet

    @cached_property
    def _distinct(self) -> tuple[list[str], np.ndarray]:
        return self.alone.distinct(self.heading)

    @property
    def alone(self) -> Sheet:
        return replace(self.sheet, cells=self.sheet.unread)

    @cached_property
    def values(self) -> list[str]:
        """The first few distinct cells that hold anything."""
        return [text for text in self._distinct[0][:_SAMPLE] if text.lower() not in MISSING]

    @property
    def count(self) -> int:
        return len(self._distinct[0])

    @property
    def cells(self) -> np.ndarray:
        return np.array(self._distinct[0], dtype=object)[self._distinct[1]]

    @cached_property
    def words(self) -> set[str]:
        return words_of(self.heading)

    def says(self, words: str) -> bool:
        """Whether the heading has one of `words`, or ends with a long one, as in 'matchdate'."""
        endings = tuple(word for word in words.split() if len(word) > 5 or word == "date")
        return any(word in words.split() or word.endswith(endings) for word in self.words)

    def all(self, test: Callable[[str], object]) -> bool:
        return all(map(test, self.values))

    def most(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(text)) for text in self.values) > len(self.values)

    @property
    def is_flag(self) -> bool:
        return self.all(lambda text: truth(text) >= 0)

    @property
    def repeats(self) -> bool:
        return self.count <= max(2, len(self.sheet) // 2)

    @property
    def in_blocks(self) -> bool:
        """Whether the rows of each value stand together, and are several."""
        codes = self._distinct[1]
        return bool((np.diff(codes) >= 0).all() and np.bincount(codes).min() > 2)

    @property
    def commonest(self) -> str:
        return self._distinct[0][np.bincount(self._distinct[1]).argmax()]

    @property
    def varies_among_results(self) -> bool:
        field = score_field(self.sheet)
        return field in self.sheet and len(set(self._distinct[1][self.sheet.filled(field)])) > 1

    def sorts_rows_like(self, other: "Column") -> bool:
        return np.array_equal(self._distinct[1], other._distinct[1])


def words_of(heading: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(heading)}
