"""Run a notebook's cells in another process, and score how they ended."""
