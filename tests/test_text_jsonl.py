"""JSON Lines."""

import json
import random
from math import inf

import pytest
from text_files import batches, read_jsonl

from fastroc._readers.text import chunks, jsonl
from fastroc.errors import InputError

ROW = '{"label": 1, "score": 0.5}\n'


def lines(key, values, **others):
    return "".join(json.dumps({"label": 1, "score": 0.5, **others, key: value}) + "\n" for value in values)


def test_lines_are_counted_across_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 40)
    text = "\ufeff" + (ROW + "\n  \n").replace("\n", "\r\n") * 5 + '{"score": 2}'
    assert read_jsonl(text) == [*((1, 0.5, line) for line in range(1, 16, 3)), (None, 2, 16)]


@pytest.mark.parametrize(
    "values", [[True, None], ["1", "NA", "2024-01-01"], [0, 1], [0.5, 1.0], [None] * 60 + [True], [2**64 - 1, 1]]
)
def test_labels_keep_their_types(values):
    (batch,) = batches(lines("label", values), jsonl.jsonl_parts)
    assert repr(batch.columns["label"].to_pylist()) == repr(values)
    assert not batch.untyped


@pytest.mark.parametrize(
    "values",
    [
        [1] * 60 + [0.5, None],
        [inf, -inf, 1],
        [2**53 + 1, None, 2**53],
        [[None, 0.5], [0.25, 0.75], None],
        [[0, 2**53 + 1]],
    ],
)
def test_scores_are_exact(values):
    assert [row[1] for row in read_jsonl(lines("score", values))] == values


def test_an_object_keeps_fields_that_the_first_lines_lack():
    dense, sparse = {"type": 1, "values": [0.5, 0.5]}, {"type": 0, "size": 2, "indices": [1], "values": [1.0]}
    assert read_jsonl(lines("score", [dense] * 60 + [sparse]))[-1][1] == sparse


def test_nan_is_missing_among_text():
    assert [row[0] for row in read_jsonl(lines("label", ["a", float("nan")]))] == ["a", None]


def test_keys_not_in_use_may_hold_anything():
    data = lines("other", [1, "a", [{}], "?"]).encode().replace(b"?", b"\xfc")
    assert read_jsonl(data) == [(1, 0.5, line) for line in range(1, 5)]


def test_a_key_may_first_appear_in_a_later_chunk_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 40)
    text = '{"score": 1}\n' * 30 + ROW
    assert [row[0] for row in read_jsonl(text)] == [None] * 30 + [1]
    monkeypatch.setattr(jsonl, "FIELD_SEARCH_BYTES", 100)
    with pytest.raises(InputError, match="no key 'label' in the first"):
        read_jsonl(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "f is empty"),
        ('{"label": 1}\n{"Score": 2}\n', "no key 'score' in f .did you mean 'Score'.*keys are 'label', 'Score'"),
        (f"[{ROW.strip()}]", "line 1 of f is not one JSON object .it is a list"),
        (ROW * 60 + "null\n", "line 61 of f is not one JSON object"),
        (ROW * 60 + ROW.strip() + ROW, "line 61 of f is not one JSON object"),
        (ROW * 60 + '{"label": 1, "sco', "line 61 of f is not one JSON object"),
        (ROW + "[" * 100_000, "line 2 of f is not one JSON object"),
        (ROW * 60 + '{"score": 1, "score": 2}', "line 61 .* 'score' twice"),
        (lines("score", [1, "<0.01"]), "'<0.01' under the key 'score' on line 2 of f is text"),
        (lines("label", [1, True]), "line 2 of f is a boolean, where earlier lines have a number"),
        (lines("score", [0.5, 2**53 + 1]), "line 2 .* rounded"),
        (lines("score", [[1], [2], ["a"], [3]]), "line 3 of f mixes types"),
        (b'{"label": "\xfc", "score": 1}', "line 1 of f is not utf-8"),
        (ROW.encode("utf-16"), "is not utf-8"),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_refusals_name_the_place_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_jsonl(text)


def test_a_mutated_file_is_read_as_python_reads_it_or_refused(monkeypatch):
    monkeypatch.setattr(jsonl, "SAMPLE_LINES", 1)
    rng, accepted = random.Random(0), 0
    for _ in range(600):
        data = bytearray(lines("score", [rng.randrange(100) / 8 for _ in range(4)]).encode())
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(2)] = rng.choice([b"", *(bytes([byte]) for byte in b'",:{}[]\\\n\0\xff 1.e-')])
        try:
            rows = read_jsonl(bytes(data))
        except InputError:
            continue
        accepted += 1
        records = {n: json.loads(line.decode("latin-1")) for n, line in enumerate(data.splitlines(), 1) if line.strip()}
        assert rows == [(record.get("label"), record.get("score"), n) for n, record in records.items()], data
    assert accepted > 50
