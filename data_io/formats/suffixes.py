"""Which files in a folder are worth reading, known without importing pandas."""

TABLE_SUFFIXES = frozenset(
    (
        *(".csv", ".tsv", ".txt", ".parquet", ".json", ".jsonl"),
        *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    )
)
SUFFIXES = TABLE_SUFFIXES | {".gz", ".zip"}
