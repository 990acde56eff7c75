"""Draw docs/speed.png: python benchmarks/chart.py build.json autoencoder.json docs/speed.png"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure


def draw_bars(axes, title: str, seconds: dict[str, float]) -> None:
    """The first is ours."""
    ours = next(iter(seconds.values()))
    bars = axes.barh(
        list(seconds), list(seconds.values()), color=["#1f5fa8"] + ["#a9b1bb"] * (len(seconds) - 1)
    )
    labels = [
        f"{time:,.0f} s" + (f"  ({time / ours:.1f}x)" if time != ours else "") for time in seconds.values()
    ]
    axes.bar_label(bars, labels, padding=4)
    axes.set(xlim=(0, max(seconds.values()) * 1.25), xticks=[])
    axes.set_title(title, loc="left")
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main(build_file: str, autoencoder_file: str, picture: str) -> None:
    build, autoencoder = (json.loads(Path(file).read_text()) for file in (build_file, autoencoder_file))
    cases, years = build["cases"], len(build["years"])
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    top, bottom = figure.subplots(2)
    draw_bars(
        top,
        f"The build: {years} made-up years, whole process",
        {
            "rxsift": cases["rxsift"]["seconds"],
            "DuckDB": cases["duckdb"]["seconds"],
            "Spark SQL, tuned (scaled)": cases["spark_sql"]["seconds"] * years,
            "Spark SQL, median() (scaled)": cases["spark_median"]["seconds"] * years,
        },
    )
    names = {"rxsift": "rxsift", "tuned": "Model.fit, tuned", "fit": "Model.fit"}
    seconds = {name: autoencoder["contenders"][key]["seconds"] for key, name in names.items()}
    draw_bars(bottom, "The autoencoder on the CPU, whole process", seconds)
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
