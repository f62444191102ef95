"""The text after `--set NAME=`, read as data. Nothing in it is ever run."""

import ast
import re
import tomllib
from contextlib import suppress
from typing import Any

from sportsbayes.data_io.errors import InputError, quoted

_PRIOR = re.compile(r"[A-Z]\w*\(.*\)", re.DOTALL)


def parsed(text: str) -> Any:
    """A TOML value, a prior, a list with commas, or a bare word."""
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    items = text.strip("[]").split(",")
    if items == [text] or _PRIOR.fullmatch(text):
        return text
    return [parsed(item.strip()) for item in items if item.strip()]


def as_table(value: Any) -> Any:
    """`Gamma(mu=2, sigma=1)` as `{name = "Gamma", mu = 2, sigma = 1}`. All else stays as it is."""
    if not (isinstance(value, str) and _PRIOR.fullmatch(value)):
        return value
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        match ast.parse(value, mode="eval").body:
            case ast.Call(ast.Name(name), [], keywords) if all(each.arg for each in keywords):
                numbers = {each.arg: ast.literal_eval(each.value) for each in keywords}
                return numbers | {"name": name}
    raise InputError(
        f"{quoted(value)} is not a prior. Name a PyMC distribution and each of its numbers, as in "
        "Gamma(mu=0.2, sigma=0.05)."
    )


def merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """`old` with the entries of `new`, table by table. A prior with a `name` is replaced whole."""
    result = dict(old)
    for key, value in new.items():
        before = as_table(old.get(key))
        is_part = isinstance(value, dict) and isinstance(before, dict) and "name" not in value
        result[key] = merged(before, value) if is_part else value
    return result
