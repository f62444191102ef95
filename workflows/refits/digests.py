"""Digests by which a refit knows that nothing has changed."""

import hashlib
import json
from importlib.metadata import version
from typing import Any

import pandas as pd

VERSION = version("sportsbayes")


def digest(*values: Any) -> str:
    """A digest of this release and of `values`: tables, specs and anything that JSON holds."""
    text = json.dumps([VERSION, *values], sort_keys=True, default=_as_text)
    return hashlib.sha256(text.encode()).hexdigest()


def _as_text(value: Any) -> str:
    if not isinstance(value, pd.DataFrame):
        return repr(value)
    rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
    return f"{list(value.columns)} {hashlib.sha256(rows.tobytes()).hexdigest()}"
