"""Time one contender on one task, and check its answer against the first contender's. No time is asserted."""

from functools import cache, lru_cache
from time import perf_counter
from timeit import timeit

import numpy as np

from benchmarks.contenders import CONTENDERS
from benchmarks.inputs import Inputs
from benchmarks.tasks import Noted

SECONDS, LARGE_SECONDS = 0.5, 2
SETTLING = 3  # seconds for which the system may be busy with the memory that earlier work has freed
SAMPLE = 10_000  # rows


@cache
def tasks(contender):
    return CONTENDERS[contender]()


@lru_cache(maxsize=1)
def prepared(dataset, size, folder):
    """The inputs, and the answers given on them so far."""
    return Inputs(dataset.resized(max(round(dataset.rows * size), min(dataset.rows, SAMPLE))), folder), {}


def assert_same(answer, expected, tolerance):
    if isinstance(expected, str):
        assert answer == expected
    elif isinstance(expected, tuple):
        for pair in zip(answer, expected, strict=True):
            assert_same(*pair, tolerance)
    else:
        np.testing.assert_allclose(answer, expected, rtol=0, atol=tolerance)


def test_speed(benchmark, pytestconfig, case, entry):
    inputs, answers = prepared(entry.data, pytestconfig.option.size, pytestconfig.option.data)
    form, call = tasks(entry.contender)[entry.task]
    argument = getattr(inputs, form)
    rounds = entry.rounds
    if not rounds:
        is_large = inputs.dataset.rows >= 10**6
        warm_until = perf_counter() + (SETTLING if is_large and case not in answers else 0)
        call(argument)
        while perf_counter() < warm_until:
            call(argument)
        rounds = int(
            np.clip((LARGE_SECONDS if is_large else SECONDS) / timeit(lambda: call(argument), number=1), 5, 10_000)
        )
    elif rounds == 1 and inputs.dataset.rows > SAMPLE:  # keep one-off costs out of the only round
        call(getattr(Inputs(entry.data.resized(SAMPLE), pytestconfig.option.data), form))

    answer = benchmark.pedantic(call, (argument,), rounds=rounds)

    if isinstance(answer, Noted):
        benchmark.extra_info.update(answer.figures, answer=answer.answer)
        answer = answer.answer
    benchmark.extra_info["rows"] = inputs.dataset.rows
    if entry.task.endswith("curve") and isinstance(answer, tuple):  # peers differ in the order of the points
        answer = abs(np.trapezoid(answer[1], answer[0]))
    if answer is not None:
        assert_same(answer, answers.setdefault(case, answer), case.tolerance)
