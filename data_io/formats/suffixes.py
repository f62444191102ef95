"""Which files in a folder are worth reading, known without importing pandas."""

SUFFIXES = frozenset(
    {
        ".csv",
        ".tsv",
        ".txt",
        ".xlsx",
        ".xlsm",
        ".xlsb",
        ".xls",
        ".ods",
        ".parquet",
        ".json",
        ".jsonl",
    }
)
