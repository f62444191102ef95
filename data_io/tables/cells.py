"""Columns of cells to numbers, counts, labels and flags."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sportsbayes.data_io.limits import MAX_NAME_LENGTH
from sportsbayes.data_io.output import FORMULA_START
from sportsbayes.data_io.tables.sheet import Sheet, flags

MISSING = frozenset(
    ["", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "na", "n/a", "#n/a", "nan", "none", "null"]
)

_EMPTY, _NULL = pa.scalar(""), pa.scalar(None, pa.string())
_PLAIN = re.compile(r"[-\d.]*")
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_RESPELLINGS = (
    (r"^['\x{2019}]", ""),
    (r"[\x{2212}\x{2013}]", "-"),
    (r"(\d)[ \x{a0}\x{202f}\x{2009}'\x{2019}](\d{3})\b", r"\1\2"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"^\(([\d.,]+)\)$", r"-\1"),
)
_TRUE = {
    *("true", "t", "yes", "y", "1", "1.0", "1,0", "x", "neutral"),
    *("wahr", "ja", "vrai", "oui", "verdadero", "sí", "sì", "si", "vero", "sim"),
}
_FALSE = {
    *("false", "f", "no", "n", "0", "0.0", "0,0", *MISSING),
    *("falsch", "nein", "faux", "non", "falso", "não", "nee", "nej"),
}
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")


def parse_numbers(sheet: Sheet, field: str, *, whole: bool = False) -> np.ndarray:
    """A column as floats, with NaN for whatever is not a number.

    A lone comma is a decimal mark, unless the numbers are `whole` and it groups thousands.
    """
    if field not in sheet:
        return np.full(len(sheet), np.nan)
    cells = sheet.cells[field]
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
        return cells.to_numpy(zero_copy_only=False).astype(float)
    text = sheet.text(field)
    with suppress(pa.ArrowInvalid):  # a glance at the first cell spares most hopeless attempts
        if _PLAIN.fullmatch(text[0].as_py() if len(text) else ""):
            return _floats(pc.if_else(pc.equal(text, _EMPTY), _NULL, text))
    text = pc.if_else(pc.equal(text, _EMPTY), _NULL, text)
    if pc.any(pc.match_substring(text, ",")).as_py():
        text = _with_decimal_points(text, whole)
    with suppress(pa.ArrowInvalid):
        return _floats(text)
    text = _with_decimal_points(pc.utf8_normalize(text, "NFKC"), whole)
    for pattern, replacement in _RESPELLINGS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return _floats(pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None))


def _floats(text: pa.Array) -> np.ndarray:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _with_decimal_points(text: pa.Array, whole: bool) -> pa.Array:
    def matching(pattern: str) -> pa.Array:
        return pc.match_substring_regex(text, pattern)

    grouped = matching(r"^-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?-?$")
    if not whole and not pc.any(pc.and_(grouped, pc.match_substring(text, "."))).as_py():
        grouped = pa.repeat(False, len(text))
    text = pc.if_else(grouped, pc.replace_substring(text, ",", ""), text)
    if not pc.any(pc.match_substring(text, ",")).as_py():
        return text
    dotted = matching(r"^-?\d{1,3}(\.\d{3})+,\d*-?$")
    text = pc.if_else(dotted, pc.replace_substring(text, ".", ""), text)
    return pc.replace_substring(text, ",", ".")


def refuse_unread(
    sheet: Sheet, field: str, values: np.ndarray, blanks: frozenset[str] = MISSING
) -> None:
    """Refuse cells that are neither finite numbers nor one of the ways to write a blank."""
    unread = np.isnan(values)
    if unread.any():
        unread[unread] = (
            sheet.column(field)
            .only(unread)
            .map(field, lambda text: text.lower() not in blanks, bool)
        )
    sheet.refuse(unread | np.isinf(values), field, "which is not a finite number. Correct it.")


def numbers(
    sheet: Sheet, field: str, *, whole: bool = False, blanks: frozenset[str] = MISSING
) -> np.ndarray:
    """A column as finite floats, with NaN for blanks."""
    values = parse_numbers(sheet, field, whole=whole)
    refuse_unread(sheet, field, values, blanks)
    return values


def counts(sheet: Sheet, field: str, most: int, blanks: frozenset[str] = MISSING) -> np.ndarray:
    """A column of whole numbers from 0 to `most`, as floats with NaN for blanks."""
    values = numbers(sheet, field, whole=most > 1000, blanks=blanks)
    if most > 1000 and (values > np.floor(values)).any():
        values = _without_thousands_points(sheet, field, values)
    sheet.refuse(values < 0, field, "which is negative. Write a whole number, 0 or more.")
    sheet.refuse(values > np.floor(values), field, "which is a fraction. Write a whole number.")
    sheet.refuse(values > most, field, f"which is past the limit of {most:,}. Correct it.")
    return values


def _without_thousands_points(sheet: Sheet, field: str, values: np.ndarray) -> np.ndarray:
    """Read 1.392 as 1392 among counts in the hundreds, if every point is placed like that."""
    text = sheet.text(field)
    pointed = flags(pc.match_substring(text, "."))
    grouped = flags(pc.match_substring_regex(text, r"^[1-9]\d?\.\d{3}$"))
    if (pointed == grouped).all() and (values[~pointed] >= 100).any():
        return np.where(grouped, np.round(values * 1000), values)
    return values


def integers(sheet: Sheet, field: str, most: int) -> np.ndarray:
    """A column of whole numbers from 0 to `most`, none of them blank."""
    values = counts(sheet, field, most)
    sheet.refuse(np.isnan(values), field, "but every row needs one. Fill it in or delete the row.")
    return values.astype(np.int64)


@lru_cache(maxsize=1 << 14)
def clean_label(text: str) -> str:
    """A name in one Unicode form, without stray spaces or the marks that a spreadsheet adds."""
    text = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))
    if text.startswith("'") and re.match(FORMULA_START, text[1:]):
        return text[1:].lstrip()
    return text[:-2] if re.fullmatch(r"\d{3,}\.0", text) else text


def labels(sheet: Sheet, field: str, *, required: bool = False) -> np.ndarray:
    """A column of names. `NA` and `None` are names like any other."""
    texts, codes = sheet.distinct(field)
    names = np.array([clean_label(text) for text in texts], dtype=object)
    lengths = np.array([len(name) for name in names], dtype=int)[codes]
    too_long = f"which is longer than {MAX_NAME_LENGTH} characters. Shorten it."
    sheet.refuse(lengths > MAX_NAME_LENGTH, field, too_long)
    if required:
        sheet.refuse(lengths == 0, field, "but every row needs one. Fill it in or delete the row.")
    return names[codes]


def truth(text: str) -> int:
    """1 for yes, 0 for no or a blank, and -1 for anything else."""
    return 1 if text.lower() in _TRUE else 0 if text.lower() in _FALSE else -1


def booleans(sheet: Sheet, field: str) -> np.ndarray:
    """A column of yes and no. Blank is no."""
    answers = sheet.map(field, truth, int)
    sheet.refuse(answers < 0, field, "which is neither yes nor no. Write TRUE or FALSE.")
    return answers == 1


def marked(sheet: Sheet, field: str) -> np.ndarray:
    """Which cells of a column hold anything but a no or a blank."""
    return sheet.map(field, truth, bool)


def equals(sheet: Sheet, field: str, word: str) -> np.ndarray:
    """Which cells are `word`, in any letter case."""
    return flags(pc.equal(pc.ascii_lower(sheet.text(field)), word))
