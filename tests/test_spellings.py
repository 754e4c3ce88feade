"""Classes, labels and keys as text files spell them, and score columns that are named for their classes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, process, refused

import fastroc
from fastroc import Accumulator, confusion_matrix, evaluate, evaluate_classes


@pytest.fixture
def csv(tmp_path):
    """Writes a CSV file whose lines are the words of some text, and gives its path."""

    def write(text):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text("\n".join(text.split()) + "\n", "utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("rows", "classes", "accuracy"),
    [
        ("VF,VF F,VF", ["F", "VF"], 0.5),
        ("0117,117 117,117", ["0117", "117"], 0.5),
        ("250.1,250.1 250.10,250.1 V1,250.1", ["250.1", "250.10", "V1"], 1 / 3),
        ("1,1.0 2,2.0 10,1e1", [1, 2, 10], 1),
        ("True,1 FALSE,0 true,0", [False, True], 2 / 3),
        ("0,0.0 1,1.0 other,1.0", ["0", "1", "other"], 2 / 3),
        ("other,0 1,1.0", ["0", "1", "other"], 0.5),
        ("None,None Mild,None", ["Mild", "None"], 0.5),
    ],
)
def test_classes_are_numbers_or_keep_their_spelling(csv, rows, classes, accuracy):
    for data in csv(f"y,p {rows}"), [csv(f"y,p {row}") for row in rows.split()]:
        found = confusion_matrix("y", "p", data=data)
        assert (found.classes, found.accuracy) == (classes, accuracy)


@pytest.mark.parametrize("rows", ["a,a A,A", "a,A b,b"])
def test_classes_that_differ_in_case_alone_must_be_listed(csv, rows):
    for data in csv(f"y,p {rows}"), [csv(f"y,p {row}") for row in rows.split()]:
        with refused("'A' and 'a'", "classes=", "--class"):
            confusion_matrix("y", "p", data=data)


def test_a_number_that_each_column_of_text_writes_in_its_own_way_must_be_listed(csv):
    path = csv("y,p 1,1.0 2,2.0 x,x")
    with refused("'1' and '1.0'", "classes="):
        confusion_matrix("y", "p", data=path)
    assert confusion_matrix("y", "p", data=path, classes=[1, 2, "x"]).accuracy == 1
    assert confusion_matrix("y", "p", data=csv("y,p 250,250 250.0,250 V1,V1")).accuracy == 2 / 3


def test_a_listed_class_is_not_missing(csv):
    path = csv("y,p,a,b NA,NA,2,1 EU,NA,1,2")
    with refused("missing", "classes="):
        confusion_matrix("y", "p", data=path)
    assert confusion_matrix("y", "p", data=path, classes=["NA", "EU"]).counts.tolist() == [[1, 0], [1, 0]]
    assert evaluate_classes("y", ["a", "b"], data=path, classes=["NA", "EU"]).mean() == 1


def test_na_is_missing_in_every_batch_unless_it_is_listed(csv):
    paths = [csv(f"y,NA,EU {row}") for row in ("EU,0,1", "NA,1,0")]
    for data in paths, paths[::-1]:
        assert evaluate_classes("y", ["NA", "EU"], data=data, missing="drop", threads=1).dropped == 1


def test_an_accent_in_two_forms_is_one_class_once_listed(csv):
    path = csv("y,p caf\u00e9,cafe\u0301")
    with refused("form of a letter"):
        confusion_matrix("y", "p", data=path)
    assert confusion_matrix("y", "p", data=path, classes=["caf\u00e9"]).accuracy == 1


def test_listing_both_keeps_them_apart_and_listing_one_merges_them(csv):
    path = csv("y,p a,a a,A A,A A,a b,b b,a")
    apart, merged = (confusion_matrix("y", "p", data=path, classes=list(names)) for names in ("baA", "Abc"))
    assert (apart.classes, apart.counts.tolist()) == (list("baA"), [[1, 1, 0], [0, 1, 1], [0, 1, 1]])
    assert (merged.classes, merged.counts.tolist()) == (list("Abc"), [[4, 0, 0], [1, 1, 0], [0, 0, 0]])
    with refused("'b'", "add it"):
        confusion_matrix("y", "p", data=path, classes=["a"])
    with refused("'AB'", "could be any"):
        confusion_matrix("y", "p", data=csv("y,p AB,ab"), classes=["ab", "Ab"])
    assert confusion_matrix(["a", "A"], ["A", "A"]).accuracy == 0.5, "text that has a type means what it says"


def test_the_labels_of_evaluate_classes_follow_the_same_rules(csv):
    path = csv("y,p,q a,1,0 A,0,1 a,2,0")
    assert [group.positives for group in evaluate_classes("y", ["p", "q"], data=path, classes=["a", "A"]).values()] == [
        2,
        1,
    ]
    assert evaluate_classes("y", ["p", "q"], data=path, classes=["a", "b"])["a"].positives == 3
    with refused("'0117'"):
        evaluate_classes("y", ["p", "q"], data=csv("y,p,q 117,1,0 0117,0,1"), classes=[117, 200])


def test_case_still_folds_for_two_classes(csv):
    assert evaluate("y", "p", data=csv("y,p Good,2 good,3 GOOD,4 Bad,1"), positive="good").positives == 3


@pytest.mark.parametrize(
    ("actual", "predicted"),
    [
        ([0, 1], ["LABEL_0", "LABEL_1"]),
        (["no"], [False]),
        (["cat", "dog"] * 15, ["LABEL_1"] * 30),
        (["0"], ["LABEL_0"]),
    ],
)
def test_columns_with_no_class_in_common_are_refused_unless_listed(actual, predicted):
    with refused("no class in common", "classes="):
        confusion_matrix(actual, predicted)
    assert confusion_matrix(actual, predicted, classes=[*{*actual, *predicted}]).accuracy == 0


def test_a_few_wrong_predictions_are_just_wrong():
    assert confusion_matrix(["cat", "dog"], ["fox", "hen"]).accuracy == confusion_matrix([0], [1]).accuracy == 0


def test_fractions_are_scores_unless_listed(csv):
    for rows in "0,.2 1,.7", "cat,.2 dog,.7":
        with refused("scores and not classes"):
            confusion_matrix("y", "p", data=csv(f"y,p {rows}"))
    assert confusion_matrix("y", "p", data=csv("y,p 1.5,1.5 2,1.5"), classes=["1.5", "2"]).accuracy == 0.5


def test_matrices_of_numbers_and_of_the_same_as_text_do_not_add():
    with refused("one type"):
        confusion_matrix([1], [1]) + confusion_matrix(["1"], ["1"])


@pytest.mark.parametrize("kind", [Accumulator, fastroc.BinnedAccumulator])
@pytest.mark.parametrize("seven", ["7.0", "7.000", '"7,0"', "7.000000000000000000e+00"])
def test_whole_numbers_are_one_key_however_written(csv, tmp_path, seven, kind):
    paths = csv("u,y,p 7,0,.1 7,1,.9 10,1,.3 7,,.2"), csv(f"u,y,p {seven},0,.95 {seven},,.1 NA,1,.5 ,0,.6")
    for i, path in enumerate(paths):
        kind(by="u", missing="drop").update("y", "p", data=path).save(tmp_path / f"{i}.state")
    states = Accumulator.load(tmp_path / "0.state").merge(Accumulator.load(tmp_path / "1.state"))
    for groups in evaluate("y", "p", data=paths, by="u", missing="drop"), states.result():
        assert {key: (own.rows, own.dropped) for key, own in groups.items()} == {7: (3, 2), 10: (1, 0), None: (2, 0)}
        assert (groups[7].auc, groups.mean(), groups.overall.rows) == (0.5, 0.5, 6)
    assert list(evaluate("y", "p", data=paths, by=["u", "y"], missing="drop"))[:2] == [(7, 0), (7, 1)]
    assert fastroc.compare("y", ["p"], data=paths, cluster="u", missing="drop").clusters == 3


def test_whole_numbers_join_those_of_a_typed_file(csv, tmp_path):
    pq.write_table(pa.table({"u": [7], "y": [1], "p": [0.9]}), typed := tmp_path / "a.parquet")
    for paths in [typed, csv("u,y,p 7.0,0,.1")], [csv("u,y,p 7.0,0,.1"), typed]:
        assert evaluate("y", "p", data=paths, by="u", threads=1)[7].auc == 1
    Accumulator(by="u").update("y", "p", data=csv("u,y,p 7,0,.1 ,1,.5")).save(tmp_path / "state")
    assert list(evaluate("y", "p", data=[tmp_path / "state", typed], by="u")) == [7, None]


@pytest.mark.parametrize("keys", [["1", "1.0", "1.1"], ["007", "7", "7.0"], ["1", "1.0", "NA", "x"], ["NA"]])
def test_other_keys_stay_text(csv, keys):
    assert list(evaluate("y", "p", data=csv("u,y,p " + " ".join(f"{key},1,1" for key in keys)), by="u")) == keys


def test_a_databases_null_is_a_missing_label_and_key(csv):
    groups = evaluate("y", "p", data=csv(r"u,y,p a,0,1 a,1,2 a,\N,3 \N,1,4"), by="u", missing="drop")
    assert (list(groups), groups.dropped) == (["a", None], 1)


@pytest.mark.parametrize(("positive", "low", "high"), [(None, "0", "1"), ("Fraud", "Fine", "Fraud")])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_none_is_missing_where_it_would_be_a_third_label(csv, order, positive, low, high):
    rows = [[f"{low},1", f"{high},3", "None,2"][i] for i in order]
    for data in csv("y,p " + " ".join(rows)), [csv(f"y,p {row}") for row in rows]:
        options = {"data": data, "positive": positive, "threads": 1}
        found, paired = (
            evaluate("y", "p", missing="drop", **options),
            fastroc.compare("y", ["p"], missing="drop", **options),
        )
        assert (
            (found.rows, found.dropped, found.auc) == (paired.rows, paired.dropped, paired["p"].estimate) == (2, 1, 1)
        )
        with refused("missing='drop'"):
            evaluate("y", "p", **options)


def test_none_is_a_class_where_it_is_one_of_two(csv):
    path = csv("y,p None,1 Severe,2 None,0")
    assert evaluate("y", "p", data=path, positive="Severe", missing="drop").negatives == 2
    assert evaluate("y", "p", data=path, positive="None", missing="drop").positives == 2
    with refused("positive="):
        evaluate("y", "p", data=path, missing="drop")
    with refused("third label"):
        evaluate("y", "p", data=csv("y,p None,1 a,2 b,0"), positive="None", missing="drop")


def test_none_in_a_pipe():
    done = process("evaluate - --label y --score p --missing drop --json", input=b"y,p\nNone,2\n0,1\n1,3\n")
    assert b'"dropped": 1' in done.stdout


TRUTH = np.arange(12) % 3
PERFECT = np.eye(3)[TRUTH]


def named(names, order=(2, 0, 1)):
    return {names[i]: PERFECT[:, i] for i in order}


@pytest.mark.parametrize(
    "form", [dict, pd.DataFrame, pa.table, lambda own: [pd.Series(v, name=k) for k, v in own.items()]]
)
@pytest.mark.parametrize("classes", [[0, 1, 2], [1, 2, 3], ["cat", "dog", "fox"]])
def test_columns_that_are_named_for_the_classes_are_matched_by_name(form, classes):
    labels, scores = np.array(classes)[TRUTH], named(list(map(str, classes)))
    for scheme in "ovr", "ovo":
        assert evaluate_classes(labels, form(scores), scheme=scheme).mean() == 1
    found = evaluate_classes("y", list(scores), data=scores | {"y": labels})
    assert [found[label].auc for label in classes] == [1, 1, 1]
    with refused("another class", "order"):
        evaluate_classes(labels, form(scores), classes=classes)
    assert evaluate_classes(labels, form(scores), classes=[classes[i] for i in (2, 0, 1)]).mean() == 1


def test_names_that_are_not_the_classes_pair_by_position(csv):
    for names in "xyz", "123", ["p_0", "p_1", "p_2"]:
        assert evaluate_classes(TRUTH, named(names, range(3))).mean() == 1
    path = csv("9,1,1,0 1,9,1,1 1,1,9,2")
    assert evaluate_classes("4", ["1", "2", "3"], data=path, header=False).mean() == 1


def test_where_name_and_position_disagree_the_classes_must_be_listed():
    with refused("2, 0, 1 by name", "classes="):
        evaluate_classes(TRUTH, named(["p_0", "p_1", "p_2"]))
    assert evaluate_classes(TRUTH, named(["p_0", "p_1", "p_2"]), classes=[2, 0, 1]).mean() == 1
    with refused("another class"):
        evaluate_classes(TRUTH, named(["p_0", "p_1", "p_2"]), classes=[0, 1, 2])
    with refused("another class", "'p_cow'"):
        evaluate_classes(["cat", "cow"], {"p_cow": [0, 1], "p_cat": [1, 0]}, classes=["cat", "cow"])
    assert evaluate_classes(TRUTH, pd.DataFrame(PERFECT[:, [2, 0, 1]]), classes=[2, 0, 1]).mean() == 1
    with refused("fit both", "classes="):
        evaluate_classes(np.maximum(TRUTH, 1), named("123", range(3)))


def test_multilabel_columns_pair_by_name():
    with refused("same order"):
        evaluate_classes(named(["cat", "dog", "eel"], range(3)), named(["cat", "dogs", "eel"]))
    assert evaluate_classes(named("abc", range(3)), named("abc")).mean() == 1
    with refused("same order"):
        evaluate_classes(named(["y_a", "y_b", "y_c"], range(3)), named(["p_a", "p_b", "p_c"]))


def test_the_manuals_way_to_write_json_lines_keeps_every_digit(tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/text-files.md").read_text(), re.DOTALL)[1]
    exec(code.replace('"scores.jsonl"', repr(str(tmp_path / "a.jsonl"))), {})
    assert evaluate("y", "p", data=Path(tmp_path / "a.jsonl")).curve().threshold[1:].tolist() == [2e-12, 1e-12]
