"""Draws a scaling study as SVG, with nothing but the standard library."""

import math
from html import escape
from typing import Any

COLOURS = ["#1d6fb8", "#c2410c", "#2e8540", "#7a3fa0", "#a07a00", "#0e7c86"]
WIDTH, HEIGHT, TOP = 300, 220, 50
Series = dict[str, list[tuple[float, float]]]


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def panel(left: float, title: str, series: Series, logarithmic: bool) -> list[str]:
    """Workers are on a logarithmic axis. The first series is the ideal."""
    workers = sorted({x for points in series.values() for x, _ in points})
    scale = math.log2 if logarithmic else float
    heights = [scale(y) for points in series.values() for _, y in points]
    low, high = min(0, *heights), max(1, *heights)

    def place(x: float, height: float) -> tuple[float, float]:
        across = math.log2(x / workers[0]) / (math.log2(workers[-1] / workers[0]) or 1)
        return left + across * WIDTH, TOP + HEIGHT * (high - height) / (high - low)

    parts = [
        f'<path d="M{left} {TOP}v{HEIGHT}h{WIDTH}" fill="none" stroke="#444"/>',
        text(left + WIDTH / 2, TOP - 14, title),
        text(left + WIDTH / 2, TOP + HEIGHT + 34, "ranks × threads"),
    ]
    parts += [text(place(x, low)[0], TOP + HEIGHT + 16, f"{x:g}") for x in workers]
    for height in (low + (high - low) * quarter / 4 for quarter in range(5)):
        parts.append(
            text(
                left - 8,
                place(workers[0], height)[1] + 4,
                f"{2**height if logarithmic else height:.3g}",
                "end",
            )
        )
    for index, points in enumerate(series.values()):
        spots = [place(x, scale(y)) for x, y in points]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)
        dashes = ' stroke-dasharray="5 4"' if index == 0 else ""
        parts.append(
            f'<polyline points="{line}" fill="none" stroke="{colour_of(index)}" stroke-width="1.5"{dashes}/>'
        )
        parts += [
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour_of(index)}"/>'
            for x, y in spots
            if index
        ]
    return parts


def colour_of(index: int) -> str:
    return COLOURS[(index - 1) % len(COLOURS)] if index else "#777"


def plot(title: str, rows: list[dict[str, Any]]) -> str:
    workers = sorted({row["ranks"] * row["threads"] for row in rows})
    speedup: Series = {"ideal": [(count, count / workers[0]) for count in workers]}
    efficiency: Series = {"ideal": [(count, 1) for count in workers]}
    for row in rows:
        label = f"{row['work']}, {row['threads']} thread{'s' * (row['threads'] > 1)} a rank"
        speedup.setdefault(label, []).append((row["ranks"] * row["threads"], row["speedup"]))
        efficiency.setdefault(label, []).append((row["ranks"] * row["threads"], row["efficiency"]))
    height = max(330, TOP + 20 * len(speedup))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="950" height="{height}" font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            text(10, 18, title, "start"),
            *panel(55, "speed-up", speedup, logarithmic=True),
            *panel(425, "efficiency", efficiency, logarithmic=False),
            *(
                text(750, TOP + 20 * index, label, "start", colour_of(index))
                for index, label in enumerate(speedup)
            ),
            "</svg>\n",
        ]
    )
