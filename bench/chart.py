"""The results as one SVG image."""

from catalog import JOBS
from report import Comparison

PANEL_WIDTH = 460
NAME_WIDTH = 165
BAR_WIDTH = 230
ROW_HEIGHT = 24
TOP = 58
INK = "#24292f"
FAINT_INK = "#6e7781"
BAR = "#8a5a2b"
MAKERS = {"ort": "ONNX Runtime", "openvino": "OpenVINO"}


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def panel(comparisons: list[Comparison], longest: float) -> list[str]:
    job = comparisons[0].job
    makers = dict.fromkeys(MAKERS.get(peer, "PyTorch") for peer in comparisons[0].peers())
    rivals = f"the fastest {' or '.join(makers)} run"
    unit = BAR_WIDTH / longest
    faint = f'fill="{FAINT_INK}" font-size="12"'
    parts = [
        text(16, 26, JOBS[job].title, 'font-size="16" font-weight="bold"'),
        text(16, 44, f"Times as fast as {rivals}", faint),
    ]
    for row, each in enumerate(comparisons):
        y = TOP + row * ROW_HEIGHT
        width = each.speedup() * unit
        parts += [
            text(NAME_WIDTH - 8, y + 15, each.net, 'text-anchor="end"'),
            f'<rect x="{NAME_WIDTH}" y="{y}" width="{width:.0f}" height="18" fill="{BAR}"/>',
            text(NAME_WIDTH + max(width, unit) + 6, y + 15, f"{each.speedup():.2f}x"),
        ]
    x = NAME_WIDTH + unit
    bottom = TOP + len(comparisons) * ROW_HEIGHT
    return [
        *parts,
        f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{INK}" stroke-dasharray="3"/>',
        text(x, bottom + 14, "equal", f'text-anchor="middle" {faint}'),
    ]


def chart(comparisons: list[Comparison]) -> str:
    """A panel of speed-ups for each job, on one scale. Each goes under the shorter column."""
    jobs = dict.fromkeys(each.job for each in comparisons)
    longest = max(1.0, *(each.speedup() for each in comparisons))
    heights = [0] * min(len(jobs), 2)
    panels = []
    for job in jobs:
        rows = [each for each in comparisons if each.job == job]
        column = heights.index(min(heights))
        place = f"{column * PANEL_WIDTH} {heights[column]}"
        panels += [f'<g transform="translate({place})">', *panel(rows, longest), "</g>"]
        heights[column] += TOP + len(rows) * ROW_HEIGHT + 28
    size = f'width="{PANEL_WIDTH * len(heights)}" height="{max(heights)}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}'
        f' font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" rx="6" fill="white"/>',
    ]
    return "\n".join([*lines, *panels, "</svg>", ""])
