"""The output tables: their columns, and how they are published and read."""
