"""Draws a scaling study: for each kind of work, its time and its rate."""

import math
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure
from scaling_points import Study

Row = dict[str, Any]
QUANTITIES = {"seconds": "Time (s)", "gib_per_second": "Rate (GiB/s)"}
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kindling",
    "text.parse_math": False,
    "font.size": 10,
}


def unit_across(study: Study) -> str:
    if study.options.nodes:
        return "Nodes"
    return "Ranks" if len(set(study.options.threads)) == 1 else "Cores (ranks × threads)"


def place(study: Study, row: Row) -> int:
    if study.options.nodes:
        return int(row["nodes"])
    return int(row["ranks"] * (1 if unit_across(study) == "Ranks" else row["threads"]))


def draw_measured(axes: Any, study: Study, rows: list[Row], quantity: str) -> None:
    for threads in sorted({row["threads"] for row in rows}):
        own = [row for row in rows if row["threads"] == threads]
        below = [row[quantity] - row[f"{quantity}_min"] for row in own]
        above = [row[f"{quantity}_max"] - row[quantity] for row in own]
        bars = axes.errorbar(
            [place(study, row) for row in own],
            [row[quantity] for row in own],
            [below, above],
            marker="o",
            markersize=4,
            capsize=4,
            label=f"{threads} thread{'s' * (threads > 1)} a rank",
        )
        unchecked = [row for row in own if row["verdict"] != "passed"]
        axes.plot(
            [place(study, row) for row in unchecked],
            [row[quantity] for row in unchecked],
            "o",
            markersize=5,
            markerfacecolor="white",
            markeredgecolor=bars[0].get_color(),
            zorder=3,
        )


def draw_ideal(axes: Any, study: Study, base: Row, last: int, quantity: str) -> None:
    first = place(study, base)
    factors = [(last / first) ** (step / 32) for step in range(33)]
    power = 1 if quantity == "gib_per_second" else -1 if study.kind == "strong" else 0
    heights = [base[quantity] * factor**power for factor in factors]
    axes.plot([first * factor for factor in factors], heights, "--", color="0.45", label="ideal")


def label_axes(axes: Any, places: list[int], may_be_logarithmic: bool) -> None:
    """A wide study is drawn on logarithmic axes, where the ideal is straight."""
    is_wide = places[-1] > 4 * places[0]
    if is_wide:
        axes.set_xscale("log")
    low, high = axes.dataLim.intervaly
    if is_wide and may_be_logarithmic and low > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,))
        )
    else:
        axes.set_ylim(0, 1.1 * high or 1)
        axes.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    ticks = places[:1]
    for each in places:
        if not is_wide or math.log(each / ticks[-1]) > math.log(places[-1] / places[0]) / 11:
            ticks.append(each)
    axes.set_xticks(sorted(set(ticks)), map(str, sorted(set(ticks))))
    axes.minorticks_off()
    axes.grid(color="0.9")


def plot(study: Study, heading: list[str], rows: list[Row]) -> None:
    works = sorted({row["work"] for row in rows})
    places = sorted({place(study, row) for row in rows})
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9, 0.9 + 3.1 * len(works)), layout="constrained")
        figure.suptitle("\n".join(heading), fontsize=11, wrap=True)
        key = "Points are medians. Bars reach from the least to the greatest run."
        if any(row["verdict"] != "passed" for row in rows):
            key += " Hollow points have values that no expected digest has checked."
        figure.supxlabel(key, fontsize=9)
        for work, pair in zip(works, figure.subplots(len(works), 2, squeeze=False), strict=True):
            own = [row for row in rows if row["work"] == work]
            for axes, (quantity, label) in zip(pair, QUANTITIES.items(), strict=True):
                draw_ideal(axes, study, own[0], places[-1], quantity)
                draw_measured(axes, study, own, quantity)
                label_axes(axes, places, study.kind == "strong" or quantity != "seconds")
                axes.set(title=work.capitalize(), xlabel=unit_across(study), ylabel=label)
            pair[1].legend()
        figure.savefig(
            study.summary_path(".svg"),
            metadata={"Date": None, "Creator": None, "Type": None, "Format": None},
        )
