"""The engine, on NumPy and Numba alone: rows -> pages -> buckets -> pieces -> sweep."""
