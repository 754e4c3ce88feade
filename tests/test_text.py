"""CSV and TSV as people save them."""

import csv
import io
import random
import subprocess
import sys
from math import inf

import pyarrow as pa
import pytest
from text_files import batches, read

from fastroc._readers.batch import Request
from fastroc._readers.text import chunks, csv_parts, records
from fastroc.errors import InputError

BY_POSITION = {"header": False, "categories": ("1",), "numbers": ("2",)}
NO_NUMBERS = {"categories": ("label", "guess"), "numbers": ()}


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("label,score\n1,0.5\n0,0.25", (2, 3)),
        ("\ufefflabel,score\r\n1,0.5\r\n0,0.25\r\n", (2, 3)),
        ("label\tscore\r1\t0.5\r\r0\t0.25\r", (2, 4)),
        ("label,score\r\r\n1,0.5\r\r\n0,0.25\r\r\n", (3, 5)),
        ("label|score\n1|5e-1\n0|+.25\n", (2, 3)),
        ("label;score\n1;0,5\n0;0,25\n", (2, 3)),
        ("label;score\n1;0.5\n0;0.25\n", (2, 3)),
        ('label,score\n1,"0,5"\n0,"0,250"\n', (2, 3)),
        ("sep=^\nlabel^score\n1^0.5\n0^0.25\n", (3, 4)),
        ('The "label, and score\nModel,4\n\nlabel,score\n1,0.5\n0,0.25\n', (5, 6)),
        ('label,score\n,\n1,0.5\n  \n"",""\n,,,\n0,0.25\n,\n', (3, 7)),
        ("label,score\n,\n1,0.5\n0,0.25\n", (3, 4)),
        (" LA BEL ,\xa0Score\n 1 , 0.5\n0\xa0,0.25\xa0\n", (2, 3)),
        ('"id", "label", "score"\n"a", "1", "0.5"\n"b", "0", "0.25"\n', (2, 3)),
        ("# label,score\n1,0.5\n0,0.25\n", (2, 3)),
        ("Label,label,score\nx,1,0.5\ny,0,0.25\n", (2, 3)),
        ('"long\nname",label,score\n"a\n\n""b"",\n",1,0.5\nc,0,0.25\n', (3, 7)),
        ('size,label,score\n5" disk,1,0.5\n3" disk,0,0.25\n', (2, 3)),
        ('label,score,text\n1,0.5,"Sent from\nParis, 12, France"\n0,0.25,\n', (2, 4)),
        (b"Z\xfcrich,label,score\n\xff,1,0.5\n\xfe,0,0.25\n", (2, 3)),
    ],
)
def test_ways_to_save_one_table(text, lines):
    assert read(text) == [("1", 0.5, lines[0]), ("0", 0.25, lines[1])]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "f is empty"),
        ("label,scroe\n1,2\n", {}, "no column 'score' in f .did you mean 'scroe'.*are 'label', 'scroe'"),
        ("Title\ny;p;q\n1;0,5;0,5\n", {}, "columns are 'y', 'p', 'q'"),
        ("1,0.5\n", {}, r"header=False \(--no-header\)"),
        ("label score\n1 0.5\n", {}, "separated by commas"),
        ("title\n" * 1000 + "label,score\n1,2\n", {}, "no column 'label' in the first 1,000 lines of f"),
        ("label,Score,SCORE\n1,2,3\n", {}, "columns 2, 3 of f"),
        ("label,score,score\n1,2,3\n", {}, "columns 2, 3 of f"),
        ("0,0.1\nlabel,score\n0,0.5\n", {}, "above or inside the header, on line 1"),
        ('label,score,"a\n0,0.1,b"\n1,0.5,c\n', {}, "above or inside the header, on line 2"),
        ("label,score\n\n1,<0.01\n", {}, "'<0.01' in column 'score' on line 3 of f is not a number"),
        ('label,score\n1,999\n0,"1,234"\n', {}, "'1,234' .* line 3 .* thousands"),
        ('label,score\n1,0.5\n0,"1,234.5"\n', {}, "'1,234.5' .* line 3 .* thousands"),
        ("label;score\n1;999\n0;1.234\n", {}, "'1.234' .* line 3 .* thousands"),
        ("label;score\n1;0,5\n0;1.234\n", {}, "'1.234' .* line 3 .* thousands"),
        ("label;score\n1;0,5\n0;0.25\n", {}, "'0.25' .* line 3 .* another decimal mark"),
        ("label,score\n1,0.5\n\n0,0,25\n", {}, "line 4 of f has 3 cells where the header has 2 .'0,0,25'"),
        ("label,score\n1,0.5\n0", {}, "line 3 of f has 1 cell where"),
        ("label,score\n1,0.5\n\ufefflabel,score\n", {}, "repeated on line 3"),
        ("label,guess\na,b\n,a\nLabel,Guess\n", NO_NUMBERS, "repeated on line 4"),
        ('label,score,a\n1,2,b\n1,2,"b\n0,1,c\n', {}, "line 3 of f opens a quote that is not closed"),
        ('label,score,a\n1,2,"b\n0,1,c\n0,1,"d e"\n', {}, "quote on line 2 of f would make one row of 3 lines"),
        ('a,label,score\nb,no,1\n",yes,2\n",no,1\n', {}, "quote on line 3 of f would make one row of 2 lines"),
        (f"label,score\n1,0.5\n0,{2**53 + 1}\n", {}, "line 3 .* rounded"),
        (f"label,score\n1,-1\n0,{2**63 + 1}\n", {}, "line 3 .* rounded"),
        (f"label,score\n1,{10**400}\n", {}, "line 2 .* rounded"),
        (b"label,score\na,1\n\xfc,2\n", {}, r"line 3 of f is not utf-8 .* encoding= \(--encoding\)"),
        (b"l\xe4bel,score\n1,1\n", {}, "no column 'label' .* not utf-8"),
        ("label,score\n1,2\n".encode("utf-16"), {}, "f is not utf-8"),
        ("1,2\n0,1\n".encode("utf-16"), BY_POSITION, "is not utf-8"),
        (b"label,score\n\x81,2\n", {"encoding": "cp1252"}, "f is not cp1252"),
        ("label,score\n", {"encoding": "hex"}, "'hex' is not a known encoding"),
        ("1,0.5\n", {"header": False}, "a position from 1, not 'label'"),
        ("1\n", BY_POSITION, "no column 2 in f"),
        ("y,p\n1,0.5\n", BY_POSITION, "'p' in column '2' on line 1"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_refusals_name_the_place_and_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("text", ["1,0.5,a;b\n0,0.25,c;d\n", "1;0,5\n0;0,25\n", "1\t0.5\n0\t0.25"])
def test_no_header(text):
    assert read(text, **BY_POSITION) == [("1", 0.5, 1), ("0", 0.25, 2)]


def test_columns_may_be_named_by_numbers():
    assert read("0,1\n1,0.5\n", categories=("0",), numbers=("1",)) == [("1", 0.5, 2)]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_named_encodings(encoding):
    assert read("label\tscore\r\nZürich\t1\r\n".encode(encoding), encoding=encoding) == [("Zürich", 1, 2)]


@pytest.mark.parametrize("pad", ["", " "])
def test_missing_cells(pad):
    cells = ["", "NA", "N/A", "NaN", "null", "#N/A", "None", r"\N"]
    rows = read("id,label,score\n" + "".join(f"x,{pad}{cell},{pad}{cell}\n" for cell in cells))
    assert rows == [(None if cell in ("", r"\N") else cell, None, line) for line, cell in enumerate(cells, 2)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["inf", "-Infinity", "1e300"], [inf, -inf, 1e300]),
        ([2**53 + 1, "", -(2**53) - 1], [2**53 + 1, None, -(2**53) - 1]),
        ([2**64 - 1, f"{2**64 - 2}.0", 0], [2**64 - 1, 2**64 - 2, 0]),
        ([2**70, "0,5"], [2.0**70, 0.5]),
        (["1,234", "5"], [1.234, 5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        ([1] * 100 + ["1.234", "0.5"], [1] * 100 + [1.234, 0.5]),
    ],
)
def test_numbers_between_semicolons(cells, values):
    assert [row[1] for row in read("label;score\n" + "".join(f"1;{cell}\n" for cell in cells))] == values


def test_the_first_rows_settle_the_decimal_mark_of_later_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 32)
    assert read("label\tscore\n1\t0,5\n" + "0\t1,234\n" * 20)[-1] == ("0", 1.234, 22)


@pytest.mark.parametrize("labels", ["a", "aab", "abca", "1", "102", "2112", ["no", " no", "no"], ["", "10"], ["a", ""]])
def test_labels_with_few_values(labels):
    (batch,) = batches("label,score\n" + "".join(f"{label},1\n" for label in labels))
    assert batch.columns["label"].to_pylist() == [label.strip() or None for label in labels]
    assert sorted(batch.columns["label"].dictionary.to_pylist()) == sorted({label.strip() for label in labels} - {""})


def test_lines_are_counted_in_chunks_of_full_size():
    *_, last = batches(b"label,score\r\n" + b"1,2\r\n" * 2_000_000)
    assert last.place(len(last.columns["score"]) - 1) == "line 2000001 of f"


def test_a_batch_has_the_names_as_requested():
    (batch,) = batches("a,b\n1,2\n 1,3\n", numbers=("B",), categories=("A", "B"))
    assert batch.untyped == {"A"}
    assert batch.columns["A"].dictionary.to_pylist() == ["1"]
    assert batch.columns["B"].type == pa.float64()


@pytest.mark.parametrize(("start", "more", "message"), [(b"", b"x", "longer than"), (b'"', b"1,2\n", "not closed")])
def test_an_endless_record_is_refused_at_the_limit(monkeypatch, start, more, message):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 100)
    monkeypatch.setattr(chunks, "LONGEST_RECORD", 1000)
    stream = io.BytesIO(b"label,score\n" + start + more * 10_000)
    with pytest.raises(InputError, match=f"line 2 of f .*{message}"):
        list(csv_parts(stream, "f", Request(("score",), ("label",))))
    assert stream.tell() < 1500


@pytest.mark.slow
def test_a_clean_file_needs_neither_pandas_nor_arrow_compute():
    code = r"""
import io, sys
from fastroc._readers.batch import Request
from fastroc._readers.text import csv_parts
(part,) = csv_parts(io.BytesIO(b"y,p\n1,0.5\n0,NA\n"), "f", Request(("p",), ("y",)))
next(part())
print(sorted({"pandas", "pyarrow.compute"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def random_table(rng):
    """The text of a table with awkward notes, and its rows with their lines."""
    out, rows = io.StringIO(), []
    quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n", "\r"])
    writer = csv.writer(out, quoting=quoting, lineterminator="\r\n")
    writer.writerow(["note", "label", "score", "more"])
    for _ in range(rng.randrange(1, 12)):
        note, more = ("".join(rng.choices(["a", "long text " * 3, '"', ",", end], k=rng.randrange(4))) for _ in "ab")
        rows.append((rng.choice("01"), rng.randrange(100) / 8, len(out.getvalue().splitlines()) + 1))
        writer.writerow([note, *rows[-1][:2], more])
        out.write(rng.choice(["", "", "\r\n", ",,,\r\n"]))
    return out.getvalue().replace("\r\n", end), rows


@pytest.mark.parametrize("seed", range(4))
def test_rows_and_lines_do_not_depend_on_where_chunks_end(monkeypatch, seed):
    rng = random.Random(seed)
    for _ in range(40):
        text, rows = random_table(rng)
        monkeypatch.setattr(chunks, "CHUNK_BYTES", rng.randrange(1, 80))
        monkeypatch.setattr(records, "TAIL_BYTES", rng.randrange(1, 80))
        assert read(text) == rows, text


def bare(cell):
    return "".join(cell.split()).strip('"')


def as_python_reads(data):
    lines = [line.decode(errors="replace") for line in data.splitlines(keepends=True)]
    for top in range(len(lines)):
        header, *table = ([bare(cell) for cell in row] for row in csv.reader(lines[top:]))
        if {"label", "score"} <= set(header):
            label, score = header.index("label"), header.index("score")
            return [
                (row[label], float(row[score].replace(",", ".")) if row[score] else None) for row in table if any(row)
            ]
    return None


@pytest.mark.parametrize("seed", range(4))
def test_a_mutated_file_is_read_as_python_reads_it_or_refused(monkeypatch, seed):
    rng, accepted = random.Random(seed), 0
    for _ in range(150):
        text, original = random_table(rng)
        data = bytearray(text.encode())
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(rng.choice([25, len(data), len(data)]))
            data[at : at + rng.randrange(2)] = rng.choice([b"", *(bytes([byte]) for byte in b'",;\n\r\0\xff 1.e-')])
        monkeypatch.setattr(chunks, "CHUNK_BYTES", rng.choice([64, 4096]))
        try:
            rows = read(bytes(data))
        except InputError:
            continue
        accepted += 1
        values = [(bare(label or ""), score) for label, score, _ in rows]
        assert values in ([row[:2] for row in original], as_python_reads(data)), data
    assert accepted > 20
