#!/usr/bin/env python3
"""Draws Weft's speed-up on each workload as an SVG chart, from a run's JSON or its printed table."""

import argparse
import math
import sys
from html import escape
from pathlib import Path
from statistics import geometric_mean

from tables import WEFT, Table, best_peer, read_kernel_times, speed_ups

MARGIN, TOP, ROW, BAR, PLOT_WIDTH, TIMES_WIDTH, CHARACTER_WIDTH = 20, 84, 20, 14, 460, 270, 7
INK, FAINT, GRID, FASTER, SLOWER = "#1f2328", "#656d76", "#e1e4e8", "#2563eb", "#c2410c"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK, size: int = 12) -> str:
    style = f'text-anchor="{anchor}" fill="{fill}" font-size="{size}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def rectangle(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"/>'


def milliseconds(time: float) -> str:
    return f"{time:.0f}" if time >= 100 else f"{time:#.3g}"


class Chart:
    """Bars on a logarithmic axis. They start at 1x, so a loss points left."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.ratios = speed_ups(table)
        if not self.ratios:
            raise ValueError(f"no workload has times for both {WEFT} and another platform")
        self.low = min(0, math.floor(math.log2(min(self.ratios.values()))))
        self.high = max(1, math.ceil(math.log2(max(self.ratios.values()))))
        self.left = MARGIN + CHARACTER_WIDTH * max(map(len, self.ratios)) + 8
        self.right = self.left + PLOT_WIDTH
        self.bottom = TOP + ROW * len(self.ratios)

    def x(self, ratio: float) -> float:
        return self.left + PLOT_WIDTH * (math.log2(ratio) - self.low) / (self.high - self.low)

    def times(self, y: float, ours: str, theirs: str, peer: str) -> list[str]:
        return [
            text(self.right + 110, y, ours, "end", FAINT),
            text(self.right + 175, y, theirs, "end", FAINT),
            text(self.right + 185, y, peer, fill=FAINT),
        ]

    def axis(self) -> list[str]:
        parts = self.times(TOP - 8, "Weft, ms", "Peer, ms", "")
        for power in range(self.low, self.high + 1):
            ratio = 2.0**power
            parts.append(rectangle(self.x(ratio) - 0.5, TOP, 1, self.bottom - TOP, GRID if power else INK))
            parts.append(text(self.x(ratio), TOP - 8, f"{ratio:g}×", "middle", FAINT))
        return parts

    def bar(self, index: int, label: str) -> list[str]:
        ratio, row, top = self.ratios[label], self.table[label], TOP + ROW * index
        start, end = sorted([self.x(1), self.x(ratio)])
        baseline, peer = top + ROW / 2 + 4, best_peer(row)
        assert peer
        return [
            text(self.left - 8, baseline, label, "end"),
            rectangle(start, top + (ROW - BAR) / 2, end - start, BAR, FASTER if ratio >= 1 else SLOWER),
            text(end + 5, baseline, f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×"),
            *self.times(baseline, milliseconds(row[WEFT]), milliseconds(row[peer]), peer),
        ]

    def svg(self) -> str:
        width, height = self.right + TIMES_WIDTH, self.bottom + MARGIN
        peers = sorted({name for row in self.table.values() for name in row} - {WEFT})
        rival = peers[0] if len(peers) == 1 else f"the best of {', '.join(peers[:-1])} and {peers[-1]}"
        title = f"Weft's kernel speed: {geometric_mean(self.ratios.values()):.1f}× that of {rival}"
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
            ' font-family="Helvetica, Arial, sans-serif" role="img">',
            f"<title>{escape(title)}</title>",
            rectangle(0, 0, width, height, "white"),
            text(MARGIN, 30, title, size=17),
            text(MARGIN, 50, f"Geometric mean of {len(self.ratios)} workloads. The scale is logarithmic.", fill=FAINT),
            *self.axis(),
        ]
        for index, label in enumerate(sorted(self.ratios, key=self.ratios.__getitem__, reverse=True)):
            parts += self.bar(index, label)
        return "\n".join([*parts, "</svg>", ""])


def write_chart(table: Table, path: Path) -> None:
    path.write_text(Chart(table).svg(), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON of a run, or its saved output")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    try:
        write_chart(read_kernel_times(arguments.results), arguments.chart)
    except ValueError as error:
        sys.exit(f"{arguments.results}: {error}")
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
