"""Paths, URLs and DataFrames to grids. A file's content decides its format, not its suffix."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from sportsbayes.data_io.errors import DataError, quoted
from sportsbayes.data_io.formats.archives import unpacked
from sportsbayes.data_io.formats.delimited import as_stream, as_utf8, grid_of_text
from sportsbayes.data_io.formats.documents import grid_of_json, grid_of_parquet, grids_of_workbook
from sportsbayes.data_io.formats.grid import Grid, grid_of_frame
from sportsbayes.data_io.formats.wildcards import expanded, is_url
from sportsbayes.data_io.limits import MAX_FILE_BYTES, check_limit

type OneSource = str | os.PathLike[str] | pd.DataFrame
type Source = OneSource | Iterable[OneSource]

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARSER_ERRORS = (
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
)


def open_sources(source: Source, recognised: Callable[[list[str]], int]) -> Iterator[list[Grid]]:
    """The grids of each file in turn. `recognised` counts the known headings in a row."""
    single = isinstance(source, str | os.PathLike | pd.DataFrame | Mapping)
    items: list[object] = list(source) if isinstance(source, Iterable) and not single else [source]
    if not items:
        raise DataError("The list of files is empty. Give at least one path, URL or DataFrame.")
    for number, item in enumerate(items, start=1):
        if isinstance(item, pd.DataFrame):
            yield [grid_of_frame("DataFrame" if len(items) == 1 else f"DataFrame {number}", item)]
        elif isinstance(item, str | os.PathLike):
            for name in expanded(item):
                yield _unpacked_grids(*_content(name), recognised)
        else:
            raise DataError(
                f"Cannot read a value of type {type(item).__name__}. "
                "Give a path, a URL, a DataFrame or a list of them."
            )


@contextmanager
def parsing(name: str) -> Iterator[None]:
    """Turn whatever a library's parser raises on a damaged file into a `DataError`."""
    try:
        yield
    except DataError:
        raise
    except _PARSER_ERRORS as error:
        raise DataError(
            f"{name} is damaged or is not a table ({quoted(str(error), 120)}). "
            "Save it again as CSV, Excel, Parquet or JSON."
        ) from error


def _unpacked_grids(name: str, data: bytes, recognised: Callable[[list[str]], int]) -> list[Grid]:
    check_limit(name, len(data), MAX_FILE_BYTES, "bytes or more")
    with parsing(name):
        return [grid for member in unpacked(name, data) for grid in _grids(*member, recognised)]


def _grids(name: str, data: bytes, recognised: Callable[[list[str]], int]) -> list[Grid]:
    with parsing(name):
        if data.startswith(_WORKBOOK_MARKS):
            return grids_of_workbook(name, data) or [grid_of_frame(name, pd.DataFrame())]
        if data.startswith(b"PAR1"):
            return [grid_of_parquet(name, data)]
        utf8 = as_utf8(name, data)
        opening = "".join(as_stream(utf8).read(1000).split()).lower()
        if opening.startswith(("{", "[{", "[[", "[]")):
            return [grid_of_json(name, as_stream(utf8).read())]
        if opening.startswith(("<!doctype", "<html", "<?xml")):
            raise DataError(f"{name} is a web page, not a table. Use the page's CSV download.")
        return [grid_of_text(name, utf8, recognised)]


def _content(name: str) -> tuple[str, bytes]:
    if not is_url(name):
        return name, _read_file(name)
    from sportsbayes.data_io.formats.downloads import download  # Its imports are slow.

    return download(name)


def _read_file(name: str) -> bytes:
    try:
        path = Path(name).expanduser()
        if path.is_dir():
            raise DataError(f"{name} is a folder. Name the files in it instead.")
        size = path.stat().st_size
        check_limit(name, size, MAX_FILE_BYTES, "bytes")
        with path.open("rb") as file:
            return file.read(size or MAX_FILE_BYTES + 1)  # a pipe has no size
    except DataError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"Cannot open {name}: {reason}. Check the path.") from error
