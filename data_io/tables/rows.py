"""Which rows under a header are data, and what to make of cells past the last heading."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sportsbayes.data_io.errors import DataError, counted, listed, quoted
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import parse_numbers
from sportsbayes.data_io.tables.sheet import SHIFTED, Sheet, flags, is_text

_REMARK = r"(?i)^(# |((grand )?totals?|sum|league average):?$)"
_FORMULA_ERROR = r"^(#(REF!|N/A|VALUE!|DIV/0!|NAME\?|NUM!|NULL!))?$"
_DIGITS = re.compile(r"\d+")


def data_rows(sheet: Sheet) -> Sheet:
    """Leave out blank rows, repeats of the header, and remarks such as a footnote or a total."""
    texts = [field for field, cells in sheet.cells.items() if is_text(cells)]
    if not texts:
        return sheet.only(_filled(sheet) > 0)
    # Few rows need a closer look: those that open with a blank, an error, a heading or a remark.
    first, heading = sheet.cells[texts[0]], sheet.headings[texts[0]]
    odd = flags(pc.match_substring_regex(first, f"{_REMARK}|{_FORMULA_ERROR}"))
    odd = odd | flags(pc.equal(first, heading))
    for field in list(sheet.cells)[1:2]:
        odd |= ~sheet.filled(field)
    if not odd.any():
        return sheet
    keep, is_remark = np.ones(len(sheet), bool), np.zeros(len(sheet), bool)
    keep[odd], is_remark[odd] = _judge(sheet.only(odd), texts)
    if not is_remark.any():
        return sheet.only(keep)
    remarks = sheet.only(is_remark)
    said = remarks.cells[texts[0]].to_pylist()
    notice(
        f"{sheet.name}: {counted(len(said), 'row')} of subheadings, remarks or sums, such as "
        f"{quoted(said[0])}, not read as data (row {listed(remarks.rows)})."
    )
    placed = (*sheet.remarks, *zip(remarks.rows, said, strict=True))
    return replace(sheet.only(keep & ~is_remark), remarks=placed)


def _filled(sheet: Sheet) -> np.ndarray:
    return sum((sheet.filled(field) for field in sheet.cells), np.zeros(len(sheet), np.int16))


def _judge(sheet: Sheet, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Which rows hold anything but headings and formulas' errors, and which are remarks."""
    filled = _filled(sheet)
    cells = pa.concat_arrays([sheet.cells[field].cast(pa.string()) for field in texts])
    errors = flags(pc.match_substring_regex(cells, _FORMULA_ERROR.replace(")?$", ")$")))
    broken = (errors.reshape(len(texts), -1).sum(axis=0) == filled) & (filled > 0)
    if broken.any():
        rows = f"{counted(broken.sum(), 'row')} with nothing but errors such as #REF!"
        notice(f"{sheet.name}: set aside {rows} (row {listed(sheet.rows[broken])}).")
    keep = (filled > 0) & ~broken
    repeats = [flags(pc.equal(sheet.cells[field], sheet.headings[field])) for field in texts[:4]]
    named = [same for same, field in zip(repeats, texts, strict=False) if sheet.headings[field]]
    keep &= np.sum(named, axis=0) < max(2, len(named) - 1)
    remark = (filled == 1) & (len(sheet.cells) > 2) & sheet.filled(texts[0])
    if not sheet.is_ours:
        remark |= flags(pc.match_substring_regex(sheet.cells[texts[0]], _REMARK))
    return keep, keep & remark


def with_strays(sheet: Sheet, beyond: Sequence[pa.ChunkedArray]) -> Sheet:
    """Note the cells past the last heading, so that a fault in their row can point to them."""
    strays: dict[int, str] = {}
    for place, column in enumerate(beyond):
        for at in np.flatnonzero(pc.binary_length(column.fill_null("")).to_numpy()):
            if (text := column[at].as_py()).strip():
                strays.setdefault(sheet.rows[at], "\t" * bool(place) + text)
    return replace(sheet, strays=strays)


def review_strays(sheet: Sheet) -> None:
    """Set stray cells aside, unless a delimiter inside a cell may have pushed the row along."""
    stray = np.isin(sheet.rows, list(sheet.strays)) if sheet.strays else np.zeros(0, bool)
    if not stray.any():
        return
    texts = [sheet.strays[row] for row in sheet.rows[stray]]
    adjoining = np.array([not text.startswith("\t") for text in texts])
    suspect = np.array([text.startswith(" ") for text in texts]) | (adjoining.sum() == len(sheet))
    for field in sheet.cells:
        values = parse_numbers(sheet, field)
        if np.isnan(values[~stray & sheet.filled(field)]).any():  # a number among names
            suspect |= ~np.isnan(values[stray]) & np.isnan(values[~stray]).all()
        elif field in sheet.layout.decimals:  # 3,5 may be one number
            suspect |= np.array([bool(_DIGITS.fullmatch(text)) for text in texts])
    for at in np.flatnonzero(adjoining & suspect)[:1]:
        shifted = SHIFTED.format(quoted(texts[at].strip()))
        raise DataError(f"{sheet.name}, row {sheet.rows[stray][at]}: {shifted}")
    notice(
        f"{sheet.name}: set aside cells past the last heading, such as {quoted(texts[0].strip())}, "
        f"in {counted(len(texts), 'row')} (row {listed(sheet.rows[stray])})."
    )
