"""A picture of recall beside the baselines, and the time of a search by size."""

from pathlib import Path
from typing import Any

_TITLES = {"locomo": "LoCoMo", "longmemeval": "LongMemEval", "beam": "BEAM"}
_OURS, _MEM0, _GREY = "#2f6f62", "#d08a3c", "#8d939c"


def draw(results: dict[str, Any], target: Path) -> None:
    from matplotlib.figure import Figure

    if missing := {"recall", "speed"} - set(results):
        raise SystemExit(f"The plot needs the results of {' and '.join(sorted(missing))}. Run that part first.")
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _recall(left, results)
    _speed(right, results)
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(target, dpi=110)


def _recall(axes: Any, results: dict[str, Any]) -> None:
    systems = [
        ("BM25", "recall", "bm25", "#c3c7cd"),
        ("Vectors", "recall", "vectors", _GREY),
        ("Mem0, no LLM", "mem0-recall", "mem0", _MEM0),
        ("Erstwhile", "recall", "erstwhile", _OURS),
    ]
    systems = [system for system in systems if system[1] in results]
    width = 0.85 / len(systems)
    for place, (label, part, key, colour) in enumerate(systems):
        positions = [n + width * (place - (len(systems) - 1) / 2) for n in range(len(_TITLES))]
        heights = [results[part][name][key]["recall"] for name in _TITLES]
        axes.bar_label(axes.bar(positions, heights, 0.92 * width, label=label, color=colour), fmt="%.0f")
    axes.set_xticks(range(len(_TITLES)), _TITLES.values())
    axes.set(title="Evidence messages among the first ten hits, %", ylim=(0, 122), yticks=range(0, 101, 25))
    axes.legend(ncols=len(systems), loc="upper center", frameon=False)


def _speed(axes: Any, results: dict[str, Any]) -> None:
    by_size = {int(size): figures for size, figures in results["speed"].items() if size.isdigit()}
    for label, key, colour in (("Erstwhile", "search_ms", _OURS), ("One embedding and one product", "floor_ms", _GREY)):
        axes.plot(list(by_size), [figures[key]["p50"] for figures in by_size.values()], "o-", color=colour, label=label)
    if mem0 := results.get("mem0-speed", {}).get("mem0"):
        axes.plot(10_000, mem0["search_ms"]["p50"], "s", color=_MEM0, label="Mem0, embedded Qdrant")
    axes.set(title="Median search, ms", xlabel="Messages of one user", xscale="log", yscale="log", ylim=(1, 20_000))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="upper left", frameon=False)
