"""Batches as checked rows. `read.read_rows` is the way in."""
