"""A pytest plugin that points scikit-learn's own tests at fastroc.metrics, and ignores `match=`.

pytest -p sklearn_plugin --pyargs sklearn.metrics.tests.test_ranking sklearn.metrics.tests.test_classification
"""

import pytest
import sklearn.metrics

import fastroc.metrics

WORDING = "it compares the text of a warning with scikit-learn's sentence, without match="
LEFT_OUT = {
    "test_classification_report_zero_division_warning[warn]": WORDING,
    "test_prf_warnings": WORDING,
    "test_recall_warnings[warn]": WORDING,
    "test_precision_warnings[warn]": WORDING,
    "test_fscore_warnings[warn]": WORDING,
}


def without_match(check):
    """Make `pytest.raises` or `pytest.warns` look at the type alone: fastroc words its messages differently."""
    return lambda *arguments, match=None, **options: check(*arguments, **options)


def pytest_configure(config):
    """Put fastroc's functions in place of scikit-learn's, before its tests import them."""
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    for name in fastroc.metrics.__all__:
        patch.setattr(sklearn.metrics, name, getattr(fastroc.metrics, name))
    for name in "raises", "warns":
        patch.setattr(pytest, name, without_match(getattr(pytest, name)))


def pytest_collection_modifyitems(items):
    """Check that the tests did import fastroc's functions, and mark those that are known to fail."""
    for module in {item.module for item in items}:
        used = set(fastroc.metrics.__all__) & set(vars(module))
        assert used and all(getattr(module, name) is getattr(fastroc.metrics, name) for name in used)
    for item in items:
        if item.name in LEFT_OUT:
            item.add_marker(pytest.mark.xfail(reason=LEFT_OUT[item.name], raises=AssertionError, strict=True))
