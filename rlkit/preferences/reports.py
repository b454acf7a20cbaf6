"""How each past policy did, kept beside the label log so that reopening it need not retrain them.

The file only saves time. It is believed if its latest policy is the one that was just retrained,
since that took the same data, settings and labels. Any other file is ignored.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from rlkit.files import FileError, atomic_write, check_header, header

Report = dict[str, float]
DAMAGED = OSError, ValueError, OverflowError, LookupError, TypeError, AttributeError, RecursionError


def save_reports(log: Path, reports: dict[int, Report], latest: list[Any]) -> None:
    """Store a report for each number of labels, with the weights of the last one's policy."""
    content = header("reports") | {"reports": reports, "latest": latest}
    with suppress(FileError), atomic_write(_beside(log)) as file:
        file.write(json.dumps(content).encode())


def load_reports(log: Path, n: int, report: Report, latest: list[Any]) -> dict[int, Report]:
    """The stored reports, if they end with this `report` on these weights, after `n` labels."""
    with suppress(*DAMAGED):
        stored = json.loads(_beside(log).read_bytes())
        check_header(log, stored["kind"], stored["version"], "reports")
        rows = stored["reports"].items()
        reports = {
            int(k): {name: type(report[name])(row[name]) for name in report} for k, row in rows
        }
        same = np.array_equal([*reports[n].values()], [*report.values()], equal_nan=True)
        if same and stored["latest"] == latest and max(reports) == n:
            return reports
    return {}


def _beside(log: Path) -> Path:
    return log.with_name(f".{log.name}.reports")
