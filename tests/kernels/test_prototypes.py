"""CompactKNN's logit gradient against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose


def compute_softmax(logits):
    terms = np.exp(logits - logits.max(axis=0))
    return terms / terms.sum(axis=0)


@pytest.mark.parametrize("scale", [1, 200])
@pytest.mark.parametrize(("class_sizes", "n_rows"), [([1], 16), ([3, 1, 7], 48), ([9, 2], 128)])
def test_prototype_slopes_match_definition(kernels, class_sizes, n_rows, scale):
    generator = np.random.default_rng(0)
    prototype_labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    row_labels = generator.integers(len(class_sizes), size=n_rows)
    logits = scale * generator.standard_normal((len(prototype_labels), n_rows), np.float32)
    own_logits = np.where(prototype_labels[:, None] == row_labels, logits, -np.inf)
    expected = compute_softmax(logits) - compute_softmax(own_logits)
    kernels.compute_prototype_slopes(logits, prototype_labels, row_labels)
    assert_allclose(logits, expected, atol=1e-5)
