"""A fit that fails or is interrupted leaves the previous model unchanged."""

import _thread
import copy
import inspect
import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.datasets import make_blobs, make_grid
from support.estimators import ESTIMATORS, parametrize_estimators, save_to_bytes

import hlmnn

PACKAGE_DIRECTORY = str(Path(hlmnn.__file__).parent)


class InjectedError(Exception):
    pass


def fit_with_fault(model, X, y, fault_index=None):
    """Raise InjectedError in call `fault_index` of a package function. Return the call count."""
    n_calls = 0

    def count_call(frame, event, _):
        nonlocal n_calls
        code = frame.f_code
        # An exception in a generator that is being finalized would not propagate.
        is_function = not code.co_flags & inspect.CO_GENERATOR
        if event == "call" and is_function and code.co_filename.startswith(PACKAGE_DIRECTORY):
            if n_calls == fault_index:
                raise InjectedError
            n_calls += 1

    sys.setprofile(count_call)
    try:
        model.fit(X, y)
    finally:
        sys.setprofile(None)
    return n_calls


@parametrize_estimators(ESTIMATORS)
def test_failure_at_any_stage_of_refit_preserves_model(make_estimator):
    X, y = make_grid(40)
    model = make_estimator().set_params(n_threads=1).fit(X, y)
    expected_file, expected_labels = save_to_bytes(model), model.predict(X)
    new_dataset = make_blobs(50, 5, 4)
    copy.deepcopy(model).fit(*new_dataset)  # fills the caches, so that call counts repeat
    n_calls = fit_with_fault(copy.deepcopy(model), *new_dataset)
    for fault_index in np.linspace(0, n_calls - 1, 8, dtype=int):
        with pytest.raises(InjectedError):
            fit_with_fault(model, *new_dataset, fault_index)
        assert save_to_bytes(model) == expected_file
        assert_array_equal(model.predict(X), expected_labels)


@pytest.mark.parametrize("estimator_class", [hlmnn.LMNN, hlmnn.HLMNN, hlmnn.NCA, hlmnn.ENN])
def test_keyboard_interrupt_stops_threads_and_preserves_model(estimator_class):
    X, y = make_blobs()
    model = estimator_class(n_threads=3).fit(X, y)
    expected, initial_thread_count = model.predict(X), _thread._count()
    large_dataset = make_blobs(150_000, 30, 2, class_separation=0.1)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            model.fit(*large_dataset)
    finally:
        timer.cancel()  # if fit raised something else, the signal would abort pytest
        timer.join()
    time.sleep(0.05)  # a worker thread exits shortly after it releases its lock
    assert _thread._count() <= initial_thread_count
    assert_array_equal(model.predict(X), expected)
