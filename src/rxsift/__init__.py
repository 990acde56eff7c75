"""Find fraud leads in public Medicare Part D data."""
