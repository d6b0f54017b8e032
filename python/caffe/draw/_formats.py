"""A drawing of a net as a file."""

import html
import io
import json
import math
from typing import Any

from caffe.draw._graph import Node
from caffe.draw._layout import FONT_SIZE, LINE_HEIGHT, PADDING, Drawing, Point

_INK = "#444444"
_ARROW = 7


def dot(nodes: list[Node], rankdir: str) -> str:
    numbers = {node: number for number, node in enumerate(nodes)}
    lines = ["digraph {", f"  rankdir={rankdir};", '  node [shape=box, style="rounded,filled"];']
    for node, number in numbers.items():
        label = json.dumps("\n".join(node.lines), ensure_ascii=False)
        lines.append(f'  {number} [label={label}, fillcolor="{node.colour}"];')
        lines += [f"  {numbers[source]} -> {number};" for source in node.sources]
    return "\n".join([*lines, "}", ""])


def svg(drawing: Drawing) -> str:
    width, height = math.ceil(drawing.width), math.ceil(drawing.height)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="{FONT_SIZE}" '
        'text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for edge in drawing.edges:
        lines.append(f'<polyline points="{_listed(edge)}" fill="none" stroke="{_INK}"/>')
        lines.append(f'<polygon points="{_listed(_arrowhead(edge))}" fill="{_INK}"/>')
    for box in drawing.boxes:
        lines.append(
            f'<rect x="{box.left:.1f}" y="{box.top:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" rx="5" fill="{box.node.colour}" stroke="{_INK}"/>'
        )
        for row, text in enumerate(box.node.lines):
            x, y = box.left + box.width / 2, box.top + PADDING + row * LINE_HEIGHT + FONT_SIZE
            weight = ' font-weight="bold"' if row == 0 else ""
            shown = html.escape(_spelt_out(text))
            lines.append(f'<text x="{x:.1f}" y="{y:.1f}"{weight}>{shown}</text>')
    return "\n".join([*lines, "</svg>", ""])


def bitmap(drawing: Drawing, extension: str) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    file_format = Image.registered_extensions().get(f".{extension}")
    if file_format is None:
        raise ValueError(f'"{extension}" is not an image format. Use "png", "svg", "pdf" or "dot".')
    image = Image.new("RGB", (math.ceil(drawing.width), math.ceil(drawing.height)), "white")
    pen, font = ImageDraw.Draw(image), _font()
    has_unicode = isinstance(font, ImageFont.FreeTypeFont)
    for edge in drawing.edges:
        pen.line(edge, _INK)
        pen.polygon(_arrowhead(edge), _INK)
    for box in drawing.boxes:
        left, top = round(box.left), round(box.top)
        corners = (left, top, left + round(box.width), top + round(box.height))
        pen.rounded_rectangle(corners, 5, box.node.colour, _INK)
        for row, line in enumerate(box.node.lines):
            text = _spelt_out(line) if has_unicode else ascii(line)[1:-1]
            x = left + (box.width - pen.textlength(text, font)) // 2
            pen.text((x, top + PADDING + row * LINE_HEIGHT), text, "black", font)
    file = io.BytesIO()
    image.save(file, file_format)
    return file.getvalue()


def _spelt_out(text: str) -> str:
    """Neither XML nor a font has a way to show a control code."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _font() -> Any:
    from PIL import ImageFont

    try:
        return ImageFont.truetype("DejaVuSans.ttf", FONT_SIZE)
    except OSError:
        return ImageFont.load_default()


def _arrowhead(edge: list[Point]) -> list[Point]:
    (x0, y0), (x, y) = edge[-2:]
    angle = math.atan2(y - y0, x - x0)
    barbs = (angle - 0.4, angle + 0.4)
    return [(x, y), *((x - _ARROW * math.cos(a), y - _ARROW * math.sin(a)) for a in barbs)]


def _listed(points: list[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
