"""The default autoencoder's average precision and work, with and without early stopping.

python benchmarks/early_stopping.py creditcard.parquet --label Class --drop Time
"""

import argparse
import json
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold

from rxsift.models import make_model

RULES = ("neither", "epochs", "both")


def trial(rows, labels, training, test, early_stopping):
    model = make_model("autoencoder").set_params(
        early_stopping=early_stopping == "both", scorer__early_stopping=early_stopping != "neither"
    )
    stages = model.fit(rows[training]).stages(rows[test])
    return average_precision_score(labels[test], stages[-1].scores), sum(stage.epochs_run for stage in stages)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--label", default="label")
    parser.add_argument("--drop", nargs="*", default=[])
    parser.add_argument("--folds", type=int, default=2, help="how many of five to run")
    parser.add_argument("--stop", nargs="+", choices=RULES, default=RULES, help="what may stop early")
    options = parser.parse_args()
    for path in options.tables:
        rows = pl.read_parquet(path).drop(options.drop)
        labels = rows.drop_in_place(options.label).to_numpy()
        folds = list(
            islice(StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels), options.folds)
        )
        for early_stopping in options.stop:
            precisions, epochs = np.transpose([trial(rows, labels, *fold, early_stopping) for fold in folds])
            record = {
                "table": path.stem,
                "prevalence": round(labels.mean(), 4),
                "early_stopping": early_stopping,
            }
            figures = {"average_precision": precisions.round(3).tolist(), "epochs": epochs.tolist()}
            print(json.dumps(record | figures), flush=True)


if __name__ == "__main__":
    main()
