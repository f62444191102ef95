"""Which files in a folder are worth reading, known without importing pandas."""

SUFFIXES = frozenset(
    (
        *(".csv", ".tsv", ".txt", ".parquet", ".json", ".jsonl"),
        *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".gz", ".zip"),
    )
)
