"""Draws docs/performance.svg from the first table of docs/performance.md.

Each row of the table is a line, with a mark for each tool's seconds on a logarithmic scale.
"""

import argparse
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
WIDTH, OPERATION_X, LEFT, RIGHT, TOP = 860, 320, 340, 830, 64
LINE, GAP = 18, 10
# Shapes tell the tools apart without colour.
MARKS = {
    "Stoker": '<circle r="4.5" fill="#2f81f7"/>',
    "OpenTofu": '<path d="M0 -5.5 5.5 0 0 5.5 -5.5 0z" fill="#1a9e77"/>',
    "Heat": '<rect x="-4" y="-4" width="8" height="8" fill="#e0681b"/>',
}
# It paints its own background, since a page's theme may differ from the system's, which is all that an image sees.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 } .paper { fill: #fff }
.grid { stroke: #d8dee4 } .span { stroke: #8c959f }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .paper { fill: #0d1117 } .grid { stroke: #30363d } .span { stroke: #6e7681 }
}"""


@dataclass(frozen=True)
class Row:
    workload: str  # empty where it is that of the row above
    operation: str
    seconds: dict[str, float]


def first_table(page: str) -> list[Row]:
    lines = re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE)[0].splitlines()
    header, _, *body = ([cell.strip() for cell in line.strip()[1:-1].split("|")] for line in lines)
    columns = {tool: header.index(tool) for tool in MARKS}
    return [Row(*cells[:2], {tool: float(cells[at]) for tool, at in columns.items() if cells[at]}) for cells in body]


def drawing(rows: list[Row]) -> Iterator[str]:
    powers = [math.log10(seconds) for row in rows for seconds in row.seconds.values()]
    least, most = math.floor(min(powers)), math.ceil(max(powers))
    bottom = TOP + LINE * len(rows) + GAP * sum(bool(row.workload) for row in rows)
    height = bottom + 34

    def x_of(seconds: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (math.log10(seconds) - least) / (most - least), 1)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'

    def mark(tool: str, x: float, y: float) -> str:
        return f'<g transform="translate({x} {y})">{MARKS[tool]}</g>'

    title = "The engine's own time, on a logarithmic scale"
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}" role="img">'
    yield f'<title>{title}</title><style>{STYLE}</style><rect class="paper" width="100%" height="100%" rx="6"/>'
    yield text(16, 22, title)
    for index, tool in enumerate(MARKS):
        yield mark(tool, LEFT + 110 * index, 22) + text(LEFT + 110 * index + 11, 22, tool)
    for power in range(least, most + 1):
        x, label = x_of(10**power), f"{10 ** (power + 3)} ms" if power < 0 else f"{10**power:,} s"
        yield f'<path class="grid" d="M{x} {TOP}V{bottom}"/>'
        yield text(x, TOP - 12, label, "middle") + text(x, bottom + 14, label, "middle")
    y = TOP - LINE // 2
    for row in rows:
        y += LINE + GAP * bool(row.workload)
        places = {tool: x_of(seconds) for tool, seconds in row.seconds.items()}
        yield (text(16, y, row.workload) if row.workload else "") + text(OPERATION_X, y, row.operation, "end")
        yield f'<path class="span" d="M{min(places.values())} {y}H{max(places.values())}"/>'
        yield "".join(mark(tool, x, y) for tool, x in places.items())
    yield "</svg>\n"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    (DOCS / "performance.svg").write_text("\n".join(drawing(first_table((DOCS / "performance.md").read_text()))))
