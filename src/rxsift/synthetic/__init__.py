"""Made-up raw files for the demo, tests and benchmarks."""
