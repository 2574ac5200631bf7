"""`hlmnn info`."""

import argparse

import numpy as np

from .. import __version__
from .._kernels import backend_info
from .files import read_model_file


def run_info(arguments: argparse.Namespace) -> None:
    if arguments.model is None:
        versions = {"hlmnn": __version__, "numpy": np.__version__}
        for key, value in {**versions, **backend_info()}.items():
            print(f"{key}: {value}")
        return
    model, schema = read_model_file(arguments.model)
    names = schema.layout.feature_names
    print(f"model: {model!r}")
    print(f"features: {model.n_features_in_}" + f" ({', '.join(names)})" * bool(names))
    if schema.categories:
        descriptions = [
            f"{names[position] if names else f'feature {position + 1}'} ({len(categories)})"
            for position, categories in schema.categories.items()
        ]
        print(f"categories: {', '.join(descriptions)}")
    if len(schema.classes):
        print(f"classes: {len(schema.classes)} ({', '.join(map(str, schema.classes.tolist()))})")
        print(f"stored rows: {len(model._class_indices)}")
    if hasattr(model, "summary"):
        model.summary()
