"""Quality against cost."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from ccrawl_assets.extractors.registry import ENGINES

LABEL_OFFSETS = {"trafilatura": (-62, 4), "datatrove": (8, -10), "h2m": (8, -8)}


def draw(results: dict[str, dict], path: Path) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    collection = "wcxb" if "wcxb" in results["sift"]["f1"] else next(iter(results["sift"]["f1"]))
    for name, result in results.items():
        point = result["core_hours_per_crawl"], result["f1"][collection]["all"]
        axes.scatter(*point, s=70 if name == "sift" else 35, color="#2f6fb3" if name in ENGINES else "#888888")
        weight = "bold" if name == "sift" else "normal"
        axes.annotate(name, point, xytext=LABEL_OFFSETS.get(name, (8, -3)), textcoords="offset points", weight=weight)
    axes.set(xscale="log", xlabel="Core-hours for a crawl of 2.1 billion pages", ylabel=f"F1 on {collection.upper()}")
    axes.margins(0.15)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(path, metadata={"Date": None})
