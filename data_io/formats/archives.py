"""Compressed files, unpacked in memory and within the limit on a file's size."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from sportsbayes.data_io.errors import DataError
from sportsbayes.data_io.formats.suffixes import SUFFIXES
from sportsbayes.data_io.limits import MAX_FILE_BYTES, check_limit

_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_GZIP_MARK = b"\x1f\x8b"
_PIECE_BYTES = 1 << 24


def unpacked(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and content of each table in a zip or gzip file. Any other file is itself."""
    if data.startswith(_GZIP_MARK):
        yield name, _gunzip(name, data)
    elif data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            yield name, data
        else:
            yield from _members(name, archive)
    else:
        yield name, data


def _gunzip(name: str, data: bytes) -> bytes:
    """The size is counted first, so that a file past the limit never fills the memory."""
    size = 0
    with gzip.open(io.BytesIO(data)) as stream:
        while piece := stream.read(_PIECE_BYTES):
            size += len(piece)
            check_limit(name, size, MAX_FILE_BYTES, "unpacked bytes or more")
        stream.seek(0)
        return stream.read(size)


def _members(name: str, archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes]]:
    paths = {member: PurePosixPath(member.filename) for member in archive.infolist()}
    tables = [
        member
        for member, path in paths.items()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
    ]
    if not tables:
        raise DataError(f"{name} holds no table. Give a zip of CSV, Excel, Parquet or JSON files.")
    check_limit(name, sum(member.file_size for member in tables), MAX_FILE_BYTES, "unpacked bytes")
    size = 0
    for member in tables:
        with archive.open(member) as stream:
            content = stream.read(member.file_size)
        own = f"{name} [{member.filename}]" if len(tables) > 1 else name
        if paths[member].suffix.lower() == ".zip":
            raise DataError(f"{name} holds another zip, {member.filename}. Unpack it first.")
        content = _gunzip(own, content) if content.startswith(_GZIP_MARK) else content
        size += len(content)
        check_limit(name, size, MAX_FILE_BYTES, "unpacked bytes or more")
        yield own, content
