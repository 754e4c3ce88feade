"""Anything that holds predictions, as batches of the columns that were asked for.

A Parquet path becomes columns in four steps:

1. `paths.list_files` turns paths, folders, globs and URIs into `File`s.
2. `files.file_parts` tells each file's format, and hands it to `parquet.py`, `ipc.py` or `streams.py`.
3. `parquet.parquet_parts` cuts the file into parts, each of which one thread reads as `Batch`es of Arrow arrays.
4. `arrays.as_column` views each array as a `Column`, through `arrow.from_arrow`.

Frames, tables, queries and readers take `tables.batches` in place of the first three.
For files in a store, `downloads.py` fetches the bytes of the next parts while the threads decode.
"""
