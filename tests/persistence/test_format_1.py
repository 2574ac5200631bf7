"""Models saved by release 0.1.0. Never regenerate them: users hold files like these."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hlmnn

DIRECTORY = Path(__file__).parents[1] / "models" / "v1"
MODEL_PATHS = [
    path
    for path in sorted([*DIRECTORY.glob("*.npz"), *DIRECTORY.glob("options/*.npz")])
    if path.stem != "answers"
]
parametrize_models = pytest.mark.parametrize("path", MODEL_PATHS, ids=lambda path: path.stem)


def assert_released_answers(model, path):
    expected = np.load(path.with_name("answers.npz"))
    queries = expected["queries"]
    assert model.predict(queries).tolist() == expected[path.stem].tolist()
    if hasattr(model, "predict_proba"):
        assert_allclose(model.predict_proba(queries), expected[f"{path.stem} proba"], atol=1e-12)
    if f"{path.stem} neighbors" in expected:
        assert_array_equal(model.kneighbors(queries)[1], expected[f"{path.stem} neighbors"])


def test_every_fixture_is_found():
    assert len(MODEL_PATHS) == 15


@parametrize_models
def test_predictions_are_unchanged(backends, path):
    assert_released_answers(hlmnn.load(path), path)


@parametrize_models
def test_predictions_are_unchanged_after_saving_again(path, tmp_path):
    hlmnn.save(hlmnn.load(path), tmp_path / "model.npz")
    assert_released_answers(hlmnn.load(tmp_path / "model.npz"), path)


@pytest.mark.parametrize("name", ["KNN", "LMNN", "LMNN-energy", "NCA", "ENN", "HLMNN"])
def test_rows_can_be_added_and_removed(name):
    path = DIRECTORY / f"{name}.npz"
    model, queries = hlmnn.load(path), np.load(DIRECTORY / "answers.npz")["queries"]
    n_rows = len(model.kneighbors()[1])
    model.add_samples(queries[:4] + 0.5, model.classes_[[0, 0, 1, 1]])
    assert model.kneighbors(queries[:1] + 0.5, 1)[1] == n_rows
    assert model.remove_samples(range(n_rows, n_rows + 4)).compute_novelty(queries).max() <= 1
    assert_released_answers(model, path)


def test_missing_value_raises_without_unprojected_rows():
    with pytest.raises(ValueError, match="saved in format 1"):
        hlmnn.load(DIRECTORY / "LMNN.npz").predict([[0, np.nan, 0]])
