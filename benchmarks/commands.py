"""Time every command but the build as a whole process, on a build's output of made-up data.

Example: python benchmarks/commands.py tables --json commands.json
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import machine, measure

from rxsift.tables.output import Output


def commands(tables: Path, scratch: Path) -> dict[str, list[object]]:
    """In an order that matters: later ones find the earlier ones' model and cache."""
    output = Output(tables)
    year = output.years[-1]
    npi = output.read("provider_year", [year], ["npi"])["npi"].quantile(0.5, "nearest")
    reports, run = ["--data", tables, "--cache", scratch / "cache"], scratch / "run"
    train = ["train", "--data", tables, "--out", run, "--save"]
    model = run / "models/supervised.rxmodel"
    return {
        "--help": ["--help"],
        "train --help": ["train", "--help"],
        "explain, first": ["explain", int(npi), "--data", tables, "--cache", scratch / "other-cache"],
        "leads, first": ["leads", *reports, "--out", scratch / "leads"],
        "leads, cached": ["leads", *reports, "--out", scratch / "leads", "--state", "FL"],
        "explain, cached": ["explain", int(npi), *reports],
        "backtest": ["backtest", *reports, "--out", scratch / "past", "--models", "supervised,unsupervised"],
        "train": train,
        "train, resumed": train,
        "score": [
            "score",
            "--model",
            model,
            "--data",
            tables,
            "--years",
            year,
            "--out",
            scratch / "s.parquet",
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="the --out of rxsift build")
    parser.add_argument("--only", default="", help="the commands to time, such as leads,explain")
    parser.add_argument("--json", type=Path)
    arguments = parser.parse_args()
    results = {}
    with TemporaryDirectory(prefix="rxsift-benchmark-") as scratch:
        for name, command in commands(arguments.tables, Path(scratch)).items():
            if not arguments.only or command[0] in arguments.only.split(","):
                result = measure(["rxsift", *command])
                results[name] = {"seconds": result.seconds, "peak_gb": result.peak_gb}
                print(f"{name:16} {result.seconds:8.2f} s {result.peak_gb:6.2f} GB", flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps({"machine": machine(), "commands": results}, indent=2) + "\n")


if __name__ == "__main__":
    main()
