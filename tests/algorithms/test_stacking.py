"""Validation folds, vote weights and calibration."""

import numpy as np
import pytest
from hypothesis import given
from support.datasets import draw_dataset

from hlmnn._algorithms.common.training_set import merge_duplicates
from hlmnn._algorithms.decision.folds import build_entries, split_folds
from hlmnn._algorithms.decision.stacking import Calibration, Validation


@given(draw_dataset())
def test_folds_partition_the_weight_and_keep_rare_rows_on_one_side(dataset):
    classes, labels = np.unique(dataset[1], return_inverse=True)
    training_set = merge_duplicates(np.asarray(dataset[0], float), labels)
    entries = build_entries(training_set, len(classes))
    copy_counts = np.bincount(entries.row_ids, training_set.weights)
    for training, validation in split_folds(entries, training_set.weights):
        totals = sum(np.bincount(*part, len(entries.rows)) for part in (training, validation))
        np.testing.assert_allclose(totals, entries.weights)
        shared = np.intersect1d(*(entries.row_ids[part.indices] for part in (training, validation)))
        assert (copy_counts[shared] >= 8).all()


@pytest.mark.parametrize("n_classes", [2, 40])
def test_calibration_recovers_exponent_and_noise_vote_gets_no_weight(n_classes):
    generator = np.random.default_rng(0)
    scores, noise = generator.dirichlet(np.full(n_classes, 1 / n_classes), (2, 3000))
    probabilities = Calibration(1.5, 0.05).compute_probabilities(scores)
    labels = generator.multinomial(1, probabilities).argmax(axis=1)
    validation = Validation(labels, np.ones(3000), n_classes)
    calibration = validation.fit_calibration(scores)
    assert calibration.softness <= 0.05
    assert calibration.exponent == pytest.approx(1.5, rel=0.1)
    assert validation.fit_vote_weights([noise, scores]).tolist() == [0, 1]
    assert validation.compute_error(scores) == pytest.approx(np.mean(scores.argmax(1) != labels))
