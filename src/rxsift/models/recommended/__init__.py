"""The two recommended detectors and their features; see docs/detectors.md."""
