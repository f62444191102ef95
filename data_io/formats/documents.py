"""Workbooks, Parquet and JSON as grids."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sportsbayes.data_io.errors import DataError, InputError
from sportsbayes.data_io.formats.grid import Grid, grid_of_frame, grid_of_rows
from sportsbayes.data_io.limits import (
    MAX_COLUMNS,
    MAX_DOCUMENT_BYTES,
    MAX_PARQUET_CELLS,
    MAX_ROWS,
    MAX_WORKSHEET_CELLS,
    check_limit,
)


def grids_of_workbook(name: str, data: bytes) -> list[Grid]:
    """A grid for each worksheet that holds anything."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        _check_size(name, zipfile.ZipFile(io.BytesIO(data)))
    sheets = {title: rows for title, rows in _worksheets(data) if rows}
    return [
        grid_of_rows(f"{name} [{title}]" if len(sheets) > 1 else name, rows)
        for title, rows in sheets.items()
    ]


def _worksheets(data: bytes) -> Iterator[tuple[str, list[list[Any]]]]:
    from python_calamine import CalamineError, CalamineWorkbook  # Text files need not wait for it.

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            yield title, sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(error) from error


def _check_size(name: str, archive: zipfile.ZipFile) -> None:
    """A small workbook can unpack to a huge one, and one far-off cell makes a huge grid."""
    unpacked = sum(part.file_size for part in archive.infolist())
    check_limit(name, unpacked, MAX_DOCUMENT_BYTES, "bytes of unpacked workbook")
    for part in archive.namelist():
        with archive.open(part) as content:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', content.read(4096))
        if corner:
            width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
            things = f"cells, out to {corner[1].decode()}{corner[2].decode()},"
            check_limit(name, width * int(corner[2]), MAX_WORKSHEET_CELLS, things)


def grid_of_parquet(name: str, data: bytes) -> Grid:
    """The table of a Parquet file, with its rows counted from 1."""
    from pyarrow import BufferReader, parquet

    file = parquet.ParquetFile(BufferReader(data))
    check_limit(name, file.metadata.num_rows, MAX_ROWS, "rows")
    check_limit(name, file.metadata.num_columns, MAX_COLUMNS, "columns")
    # A file of a few megabytes can unpack to more than any memory.
    cells = file.metadata.num_rows * file.metadata.num_columns
    check_limit(name, cells, MAX_PARQUET_CELLS, "cells")
    table = file.read()
    table.validate(full=True)
    return _numbered(name, table.replace_schema_metadata().to_pandas())


def grid_of_json(name: str, text: str) -> Grid:
    """The table in a JSON or JSON Lines document. Nested keys become headings like `score.ft`."""
    check_limit(name, len(text), MAX_DOCUMENT_BYTES, "characters of JSON")
    try:
        document = json.loads(_as_one_document(text))
    except json.JSONDecodeError as error:
        raise DataError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). "
            "Mend it, or download the file again."
        ) from error
    title = document.get("name") if isinstance(document, dict) else None
    return _numbered(name, _json_frame(document), title if isinstance(title, str) else "")


def _as_one_document(text: str) -> str:
    """JSON Lines as a list."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_lines = len(lines) > 1 and all(line[0] == "{" and line.rstrip()[-1] == "}" for line in lines)
    return f"[{','.join(lines)}]" if is_lines else text


def _json_frame(document: Any) -> pd.DataFrame:
    if isinstance(document, dict) and isinstance(document.get("data"), list):
        if "columns" in document:
            return _frame_of_lists([document["columns"], *document["data"]])
        document = document["data"]
    if isinstance(document, dict) and document.get("resultSets"):  # the NBA's API
        first = document["resultSets"][0]
        return _frame_of_lists([first["headers"], *first["rowSet"]])
    if records := _records(document):
        shared = _shared(document)
        kinds = {type(value) for record in records for value in record.values()}
        if not shared and kinds.isdisjoint({dict, list}):
            return pd.DataFrame(records)  # which takes a fraction of the time and memory
        return pd.json_normalize([shared | _with_named_results(record) for record in records])
    if isinstance(document, list):
        return _frame_of_lists(document or [[]])
    if all(isinstance(value, str) for value in document.values()):
        return pd.DataFrame(document.items(), columns=["from", "to"])
    frame = pd.DataFrame(document)
    return frame.T if all(key.isdigit() for key in document) else frame


def _shared(document: Any) -> dict[str, Any]:
    """The competition that a document names once for all of its matches."""
    named = isinstance(document, dict) and "competition" in document
    return {"competition": document["competition"]} if named else {}


def _with_named_results(record: dict[str, Any]) -> dict[str, Any]:
    """OpenLigaDB lists a match's scores, each with a name such as half-time, in any order."""
    if not isinstance(results := record.get("matchResults"), list):
        return record
    return record | {"matchResults": {result["resultName"]: result for result in results}}


def _frame_of_lists(rows: list[Any]) -> pd.DataFrame:
    headings, *body = rows
    if not all(isinstance(row, list) and len(row) == len(headings) for row in rows):
        raise InputError("its rows are not lists of one length")
    return pd.DataFrame(body, columns=[str(heading) for heading in headings], dtype=object)


def _records(node: Any) -> list[dict[str, Any]]:
    """The longest list of objects under `node`, joined up if it is split into rounds of matches."""
    if isinstance(node, dict):
        if "matches" in node:
            return _records(node["matches"])
        return max(map(_records, node.values()), key=len, default=[])
    if not isinstance(node, list) or not all(isinstance(item, dict) for item in node):
        return []
    if all(isinstance(item.get("matches"), list) for item in node):
        return [record for item in node for record in _records(item)]
    return node


def _numbered(name: str, frame: pd.DataFrame, title: str = "") -> Grid:
    return grid_of_frame(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), title)
