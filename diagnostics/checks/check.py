"""The one kind of record that every check gives."""

from dataclasses import dataclass
from html import escape
from typing import Literal

import pandas as pd

type Verdict = Literal["pass", "note", "fail"]


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """A verdict, the numbers behind it, and a sentence that says what to do if it is "fail".

    "note" marks something worth knowing that is no fault of the fit.
    """

    name: str
    verdict: Verdict
    table: pd.DataFrame
    sentence: str

    def __repr__(self) -> str:
        return f"[{self.verdict}] {self.name}: {self.sentence}"

    def _repr_html_(self) -> str:
        table = self.table.to_html(max_rows=20, float_format="{:.4g}".format)
        return f"<details><summary>{escape(repr(self))}</summary>{table}</details>"
