"""The largest inputs that the readers accept. Each is well above what a real season brings."""

from sportsbayes.data_io.errors import DataError

MAX_FILE_BYTES = 1_500_000_000
MAX_DOCUMENT_BYTES = 300_000_000  # JSON and unpacked workbooks, which are held whole in memory
MAX_ROWS = 4_000_000  # a ShotLink season is about 1.5 million strokes
MAX_WORKSHEET_CELLS = 40_000_000
MAX_PARQUET_CELLS = 200_000_000  # four million strokes of ShotLink's 43 columns fit
MAX_COLUMNS = 2_000
MAX_NAME_LENGTH = 200

# A download has a minute, and a second more for each megabyte that arrives, up to ten minutes.
DOWNLOAD_SECONDS = 60
DOWNLOAD_BYTES_A_SECOND = 1_000_000
MAX_DOWNLOAD_SECONDS = 600

MAX_MATCHES = 1_000_000
MAX_TEAMS = 5_000
MAX_SCORE = 1_000
MAX_GAMES = 10_000  # of one team, in a table of totals

MAX_PUTTS_ON_GREEN = 5_000
MAX_STROKES_TO_HOLE_OUT = 20
MAX_FEET = 250


def check_limit(where: str, count: int, limit: int, things: str) -> None:
    """Refuse `count` of `things` if that is more than `limit`."""
    if count > limit:
        raise DataError(
            f"{where}: {count:,} {things} is past the limit of {limit:,}. "
            "Split the data and read one part at a time."
        )
