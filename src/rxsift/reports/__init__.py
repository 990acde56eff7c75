"""What investigators read: leads, one prescriber's reasons, and backtests. None of it needs Spark."""
