"""Raw files: where they come from, how they are fetched, and how their text is read."""
