#!/usr/bin/env python3
"""Draws the README's chart from the lines that side_by_side.py prints.

scripts/measure/chart.py < results.jsonl > docs/images/performance.svg
"""

import json
import sys
from html import escape
from pathlib import Path

PANELS = {
    "samples_ratio": "Samples a second",
    "equal_noise_ratio": "Time to equal noise",
    "process_ratio": "Whole process",
}
TITLE = "How many times faster than Mitsuba 3 on OptiX, on one H100. Grey is Mitsuba"
LEFT, TOP, PANEL, BAR, ROW = 104, 62, 236, 176, 28


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def main() -> None:
    rows = [json.loads(line) for line in sys.stdin if line.strip()]
    width, height = LEFT + PANEL * len(PANELS), TOP + ROW * len(rows) + 10
    marks = [f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>', text(14, 24, TITLE, 'font-weight="bold"')]
    marks += [text(14, TOP + ROW * at + 14, Path(row["job"]).parent.name) for at, row in enumerate(rows)]
    for panel, (key, title) in enumerate(PANELS.items()):
        x, unit = LEFT + PANEL * panel, BAR / max(row[key] for row in rows)
        marks.append(text(x, TOP - 10, title, 'fill="#555"'))
        for at, row in enumerate(rows):
            y = TOP + ROW * at
            for ratio, colour in ((row[key], "#2a72c5"), (1, "#b8bec6")):
                marks.append(f'<rect x="{x}" y="{y}" width="{ratio * unit:.1f}" height="19" fill="{colour}"/>')
            marks.append(text(x + row[key] * unit + 6, y + 14, f"{row[key]:.1f}x"))
    size = f'width="{width}" height="{height}" font-family="sans-serif" font-size="13"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *marks, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
