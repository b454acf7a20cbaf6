"""Tables for people to open in a spreadsheet."""

import csv
from typing import Any

import pandas as pd

from rlkit.files.saving import FilePath, atomic_write


def write_spreadsheet(table: pd.DataFrame, path: FilePath) -> None:
    """Write a CSV in which text stays text, even a name that starts with "="."""
    safe = table.astype(object).map(_as_text).rename(columns=_as_text)
    text = safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
    with atomic_write(path) as file:
        file.write(text.encode("utf-8-sig", "replace"))  # the mark tells Excel that it is UTF-8


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value and not value[0].isalnum() else value
