from .errors import DataError as DataError
from .output import atomic_write as atomic_write
from .output import check_writable as check_writable
from .output import safe_filename as safe_filename
from .output import write_csv as write_csv
