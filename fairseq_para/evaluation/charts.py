"""Line, bar and scatter charts as SVG, so that a report needs no other file and no script."""

import math
from collections.abc import Mapping, Sequence
from html import escape

Points = Sequence[tuple[float, float]]

_WIDTH, _HEIGHT = 460, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 440, 10, 208
_MAX_MARKED_POINTS = 25  # More dots would hide the line.
_BAR_UNIT = 340
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#555555")


def line_chart(title: str, x_label: str, series: Mapping[str, Points]) -> str:
    """A figure with both axes from zero, or nothing if there is no finite point."""
    finite = {name: [p for p in points if math.isfinite(p[1])] for name, points in series.items()}
    series = {name: points for name, points in finite.items() if points}
    if not series:
        return ""
    legend = "".join(
        f'<span class="key s{i}">{escape(name)}</span>' for i, name in enumerate(series)
    )
    return (
        f"<figure><figcaption><b>{escape(title)}</b>{legend}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">'
        f"{''.join(_axes_and_lines(x_label, series))}</svg></figure>"
    )


def line_chart_file(title: str, x_label: str, series: Mapping[str, Points]) -> str:
    """The same as an SVG file, which has no style sheet to lean on."""
    style = "polyline{fill:none;stroke:currentColor;stroke-width:2}.grid{stroke:#ddd}"
    style += "circle{fill:currentColor}"
    style += "".join(f".s{i}{{color:{colour}}}" for i, colour in enumerate(_COLOURS))
    parts = [f"<style>{style}</style>", _label(8, 16, title, "start")]
    for index, name in enumerate(series):
        parts.append(_bar(_WIDTH, 34 + 20 * index, 12, index))
        parts.append(_label(_WIDTH + 18, 45 + 20 * index, name, "start"))
    parts += ['<g transform="translate(0 24)">', *_axes_and_lines(x_label, series), "</g>"]
    return _standalone(title, _WIDTH + 26 + 7 * max(map(len, series)), _HEIGHT + 24, parts)


def _axes_and_lines(x_label: str, series: Mapping[str, Points]) -> list[str]:
    x_ticks, y_ticks = (
        _ticks(max(point[axis] for points in series.values() for point in points))
        for axis in (0, 1)
    )

    def place(x: float, y: float) -> tuple[float, float]:
        across, up = x / x_ticks[-1], y / y_ticks[-1]
        return round(_LEFT + across * (_RIGHT - _LEFT), 1), round(
            _BOTTOM - up * (_BOTTOM - _TOP), 1
        )

    parts = [_label(place(x, 0)[0], _BOTTOM + 17, f"{x:,g}", "middle") for x in x_ticks]
    parts.append(_label((_LEFT + _RIGHT) / 2, _HEIGHT - 6, x_label, "middle"))
    for y in y_ticks:
        height = place(0, y)[1]
        parts.append(f'<path class="grid" d="M{_LEFT} {height}H{_RIGHT}"/>')
        parts.append(_label(_LEFT - 6, height + 4, f"{y:g}", "end"))
    parts += [_line(i, [place(*p) for p in points]) for i, points in enumerate(series.values())]
    return parts


def _ticks(top: float) -> list[float]:
    """Round numbers from zero to at least `top`."""
    top = top if top > 0 else 1
    unit = 10 ** math.floor(math.log10(top / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if top <= 6 * unit * factor)
    return [step * index for index in range(math.ceil(top / step) + 1)]


def _label(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(index: int, points: Points) -> str:
    path = " ".join(f"{x},{y}" for x, y in points)
    marked = points if len(points) <= _MAX_MARKED_POINTS else ()
    dots = "".join(f'<circle cx="{x}" cy="{y}" r="2.5"/>' for x, y in marked)
    return f'<g class="s{index}"><polyline points="{path}"/>{dots}</g>'


def bar_chart(title: str, kinds: Sequence[str], bars: Mapping[str, Sequence[float]]) -> str:
    """An SVG that can also be a file by itself: for each name, a bar of each kind, up to 1."""
    label_width = 16 + 7 * max(map(len, bars))
    zero = label_width + _BAR_UNIT * max(0, -min(min(values) for values in bars.values()))
    parts = [_label(8, 18, title, "start")]
    for index, kind in enumerate(kinds):
        parts.append(_bar(8 + 200 * index, 28, 12, index))
        parts.append(_label(26 + 200 * index, 39, kind, "start"))
    top = 54
    for name, values in bars.items():
        parts.append(_label(label_width - 8, top + 7 * len(values) + 3, name, "end"))
        for index, value in enumerate(values):
            left, right = sorted([zero, zero + value * _BAR_UNIT])
            parts.append(_bar(left, top, right - left, index))
            parts.append(_label(round(right + 4, 1), top + 11, f"{value:.2f}", "start"))
            top += 14
        top += 10
    return _standalone(title, round(zero + _BAR_UNIT + 40), top, parts)


def scatter_chart(x_label: str, y_label: str, points: Mapping[str, tuple[float, float]]) -> str:
    """An SVG file of named points. Their y runs from 0 to 100."""
    left = math.floor(min(x for x, _ in points.values()) - 0.5)
    right = math.ceil(max(x for x, _ in points.values()) + 1.5)

    def place(x: float, y: float) -> tuple[float, float]:
        return round(44 + 500 * (x - left) / (right - left), 1), round(330 - 3 * y, 1)

    parts = [_label(8, 16, y_label, "start"), _label(294, 366, x_label, "middle")]
    for x in range(left, right + 1, 1 + (right - left) // 14):
        parts.append(_label(place(x, 0)[0], 348, str(x), "middle"))
    for y in range(0, 101, 20):
        parts.append(f'<path stroke="#ddd" d="M44 {place(left, y)[1]}h500"/>')
        parts.append(_label(38, place(left, y)[1] + 4, str(y), "end"))
    for name, point in points.items():
        across, down = place(*point)
        parts.append(f'<circle cx="{across}" cy="{down}" r="4" fill="{_COLOURS[0]}"/>')
        parts.append(_label(across + 7, down + 4, name, "start"))
    return _standalone(f"{y_label} against {x_label}", 620, 376, parts)


def _standalone(title: str, width: int, height: int, parts: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" aria-label="{escape(title)}" font-family="sans-serif" font-size="12" '
        f'color="#222"><rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def _bar(x: float, y: float, width: float, kind: int) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="13" fill="{_COLOURS[kind]}"/>'
