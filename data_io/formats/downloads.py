"""Fetching a URL, within limits on its size and on the time that it takes in all."""

import io
import string
import threading
import time
from http.client import HTTPException, InvalidURL
from urllib.parse import quote, urlsplit
from urllib.request import Request, urlopen

from sportsbayes.data_io.errors import DataError
from sportsbayes.data_io.limits import (
    DOWNLOAD_BYTES_A_SECOND,
    DOWNLOAD_SECONDS,
    MAX_DOWNLOAD_SECONDS,
    MAX_FILE_BYTES,
    check_limit,
)

_PIECE_BYTES = 1 << 20


def download(url: str) -> tuple[str, bytes]:
    """The URL as messages show it, without any password or token, and its content."""
    name = "the URL"
    try:
        parts = urlsplit(url)
        name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        if parts.username:
            raise InvalidURL
        path, query = (quote(part, safe=string.punctuation) for part in (parts.path, parts.query))
        address = parts._replace(path=path, query=query, fragment="").geturl()
        return name, _Transfer(name, address).content()
    except DataError:
        raise
    except (OSError, HTTPException, ValueError) as error:
        reason = "it is not a plain address" if isinstance(error, InvalidURL) else error
        raise DataError(
            f"Cannot download {name}: {reason}. Check the address, or save the file and read that."
        ) from error


class _Transfer(threading.Thread):
    """A socket's timeout starts again with every byte, so the caller keeps the clock instead."""

    def __init__(self, name: str, address: str) -> None:
        super().__init__(name=name, daemon=True)
        self._request = Request(address, headers={"User-Agent": "sportsbayes"})
        self._received = io.BytesIO()
        self._error: Exception | None = None
        self._abandoned = False

    def content(self) -> bytes:
        began = time.monotonic()
        self.start()
        try:
            while self.is_alive():
                earned = self._received.tell() / DOWNLOAD_BYTES_A_SECOND
                allowed = min(DOWNLOAD_SECONDS + earned, MAX_DOWNLOAD_SECONDS)
                if (left := began + allowed - time.monotonic()) <= 0:
                    raise TimeoutError(f"it had not finished after {allowed:.0f} seconds")
                self.join(min(left, 1))  # Windows cannot interrupt a longer wait.
        finally:
            self._abandoned = True
        if self._error:
            raise self._error
        return self._received.getvalue()

    def run(self) -> None:
        try:
            with urlopen(self._request, timeout=DOWNLOAD_SECONDS) as response:
                check_limit(self.name, response.length or 0, MAX_FILE_BYTES, "bytes")
                while not self._abandoned and (piece := response.read1(_PIECE_BYTES)):
                    self._received.write(piece)
                    check_limit(self.name, self._received.tell(), MAX_FILE_BYTES, "bytes or more")
                if response.length:
                    raise HTTPException(f"it broke off with {response.length:,} bytes to come")
        except Exception as error:
            self._error = error
