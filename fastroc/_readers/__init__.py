"""Anything that holds predictions, as batches of the columns that were asked for."""
