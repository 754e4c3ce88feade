"""Where the work runs. `backend.Backend` is the seam, and `run.sort_source` is all that uses it."""
