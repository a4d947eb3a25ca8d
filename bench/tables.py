"""Tables of measurements, as they are printed and as they are read back."""

import json
import math
import re
from pathlib import Path
from statistics import geometric_mean

WEFT = "weft"
LAST_HEADING = "speed-up"
LABEL_WIDTH, COLUMN_WIDTH = 26, 10

Row = dict[str, float]  # by platform; one that failed is absent
Table = dict[str, Row]


def best_peer(row: Row) -> str | None:
    return min((name for name in row if name != WEFT), key=row.__getitem__, default=None)


def speed_ups(table: Table) -> dict[str, float]:
    """The best peer's figure over Weft's, for each row that has both."""
    return {label: row[peer] / row[WEFT] for label, row in table.items() if WEFT in row and (peer := best_peer(row))}


def format_line(label: str, cells: list[str], platforms: list[str]) -> str:
    widths = [max(COLUMN_WIDTH, len(heading)) for heading in [*platforms, LAST_HEADING]]
    columns = (cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
    return "  ".join([label.ljust(LABEL_WIDTH), *columns])


def format_heading(title: str, platforms: list[str]) -> str:
    return "\n" + format_line(title, [*platforms, LAST_HEADING], platforms)


def format_row(label: str, row: Row, platforms: list[str]) -> str:
    ratio = speed_ups({label: row}).get(label)
    cells = [f"{row[name]:.4f}" if name in row else "failed" for name in platforms]
    return format_line(label, [*cells, f"{ratio:.2f}x" if ratio else "-"], platforms)


def format_summary(title: str, table: Table) -> str:
    ratios = speed_ups(table)
    if not ratios:
        return f"{title}: nothing to compare with"
    worst = min(ratios, key=ratios.__getitem__)
    return f"{title}: {geometric_mean(ratios.values()):.2f}x (geometric mean), worst {ratios[worst]:.2f}x ({worst})"


def parse_table(text: str) -> Table:
    """The first table of a printed run. Lines that are not its rows are passed over."""
    table: Table = {}
    platforms: list[str] = []
    for line in text.splitlines():
        label, *cells = re.split(r"\s{2,}", line.rstrip())
        if cells[-1:] == [LAST_HEADING]:
            if platforms:
                break
            platforms = cells[:-1]
        elif platforms and len(cells) == len(platforms) + 1:
            figures = zip(platforms, cells, strict=False)
            table[label] = {name: float(cell) for name, cell in figures if re.fullmatch(r"\d+(\.\d+)?", cell)}
    return table


def read_kernel_times(path: Path) -> Table:
    """Reads a run's JSON, or its printed output."""
    text = path.read_text(encoding="utf-8-sig")
    table = json.loads(text).get("kernels_ms") if text.lstrip().startswith("{") else parse_table(text)
    if not isinstance(table, dict) or not all(isinstance(row, dict) for row in table.values()):
        raise ValueError("there is no table of kernel times")
    if not all(
        isinstance(time, int | float) and 0 < time < math.inf for row in table.values() for time in row.values()
    ):
        raise ValueError("a time is not a positive number")
    return table
