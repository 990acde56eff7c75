"""Cross-validation: folds, the distributed runner, metrics, significance and the report."""
