#!/usr/bin/env python3
"""Draws the README's chart from lines of JSON, which compare scenes with Cycles or with Mitsuba.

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
LEFT, TOP, PANEL, BAR, ROW = 128, 62, 256, 196, 26


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def main() -> None:
    rows = [json.loads(line) for line in sys.stdin if line.strip()]
    peer = "Cycles" if "scene" in rows[0] else "Mitsuba 3"
    heading = f"How many times faster than {peer}, on one H100. Grey is {peer}"
    names = [row["scene"] if peer == "Cycles" else Path(row["job"]).parent.name for row in rows]
    panels = {key: title for key, title in PANELS.items() if key in rows[0]}
    width, height = LEFT + PANEL * len(panels), TOP + ROW * len(rows) + 10
    marks = [
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        text(14, 24, heading, 'font-weight="bold"'),
    ]
    marks += [text(14, TOP + ROW * at + 14, name) for at, name in enumerate(names)]
    for panel, (key, title) in enumerate(panels.items()):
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
