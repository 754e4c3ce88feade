"""CSV, TSV and JSON Lines. A stream is cut into chunks of whole records, and each chunk is parsed on its own.

| file          | job                                                                   |
|---------------|-----------------------------------------------------------------------|
| chunks.py     | cuts a stream into chunks, and counts their lines                     |
| delimited.py  | reads CSV and TSV                                                     |
| layout.py     | finds their separator, header and decimal mark                        |
| records.py    | finds where their records start and end, since a quote may span lines |
| quotes.py     | refuses stray quotes, which would hide rows                           |
| cells.py      | turns cells into labels and keys                                      |
| numbers.py    | turns cells into numbers                                              |
| jsonl.py      | reads JSON Lines                                                      |
| names.py      | matches the requested names with a file's                             |
"""

from .delimited import csv_parts
from .jsonl import jsonl_parts

__all__ = ["csv_parts", "jsonl_parts"]
