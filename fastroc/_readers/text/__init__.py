"""CSV, TSV and JSON Lines. A stream is cut into blocks of whole records, and each block is parsed on its own."""

from .delimited import csv_parts
from .jsonl import jsonl_parts

__all__ = ["csv_parts", "jsonl_parts"]
