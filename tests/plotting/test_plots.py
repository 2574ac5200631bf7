"""The plots of fitted models."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal
from support.datasets import make_overlapping_pairs

import hlmnn

# Matplotlib parses "$...$" as mathtext and omits legend entries that start with "_".
CLASS_NAMES = np.array([r"$\invalid$", "c", "_b", "<d>", "e"])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_overlap_plot_orders_overlapping_classes_adjacently():
    X, y = make_overlapping_pairs()
    model = hlmnn.HLMNN().fit(X, CLASS_NAMES[y])
    ax = hlmnn.plot_overlap(model)
    ax.figure.savefig(io.BytesIO())  # raises if the first name is parsed as mathtext
    tick_labels = [text.get_text() for text in ax.get_yticklabels()]
    for first, second in CLASS_NAMES[:2], CLASS_NAMES[2:4]:
        assert abs(tick_labels.index(first) - tick_labels.index(second)) == 1
    order = np.searchsorted(model.classes_, tick_labels)
    assert_array_equal(ax.images[0].get_array().filled(0), model.overlap_[np.ix_(order, order)])


def test_projection_plot_shows_rows_and_all_class_names():
    X, y = make_overlapping_pairs()
    model = hlmnn.LMNN().fit(X, CLASS_NAMES[y])
    ax = hlmnn.plot_projection(model, X, CLASS_NAMES[y])
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == sorted(CLASS_NAMES)
    assert_array_equal(ax.collections[0].get_offsets(), model.transform(X[y == 0])[:, :2])


def test_plots_accept_one_class_and_one_feature():
    model = hlmnn.HLMNN().fit([[0], [1], [2]], ["a"] * 3)
    assert hlmnn.plot_overlap(model).images[0].get_array().shape == (1, 1)
    assert len(hlmnn.plot_projection(model, [[0], [1]]).collections[0].get_offsets()) == 2


def test_importance_plot_shows_largest_columns_as_text():
    X, y = make_overlapping_pairs(100)
    frame = pd.DataFrame(X, columns=CLASS_NAMES[:3])
    model = hlmnn.HLMNN().fit(frame, y)
    order = np.argsort(-model.feature_importances_)
    ax = hlmnn.plot_importance(model)
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.get_yticklabels()] == list(frame.columns[order])
    widths = [bar.get_width() for bar in hlmnn.plot_importance(model, max_columns=2).patches]
    assert_array_equal(widths, 100 * model.feature_importances_[order[:2]])
