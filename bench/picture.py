"""Draws the README's picture: HLMNN on the Image Segmentation data."""

from pathlib import Path

import data
from matplotlib import pyplot

import hlmnn

X, y = data.load_dataset("segment")
model = hlmnn.HLMNN().fit(X, y)
figure = pyplot.figure(figsize=(12, 5.4), layout="constrained")
left, right = (panel.subplots() for panel in figure.subfigures(1, 2, width_ratios=[4, 5]))
hlmnn.plot_overlap(model, left)
hlmnn.plot_projection(model, X, y, right)
figure.savefig(Path(__file__).parents[1] / "docs" / "segment.png", dpi=80)
