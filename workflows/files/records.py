"""Small JSON files that one run leaves for the next, and the digests that they hold."""

import hashlib
import json
from pathlib import Path
from typing import Any

from sportsbayes import data_io


def file_digest(path: Path) -> str:
    """A digest of a file's bytes. Its time of change can stay the same while they do not."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> dict[str, Any]:
    """A record that an earlier run wrote. One that is gone or damaged is as good as none."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_json(record: dict[str, Any], path: Path) -> None:
    """Write `record` whole or not at all."""
    with data_io.atomic_write(path) as temporary:
        temporary.write_bytes(json_bytes(record))


def json_bytes(record: dict[str, Any]) -> bytes:
    return f"{json.dumps(record, indent=1, allow_nan=False)}\n".encode()
