"""Fitted classifiers as self-contained C headers."""

import errno
import os
import re
from typing import IO, Literal

from .._estimators.base import Estimator
from .._estimators.classifier import ClassifierMixin
from .._npz import open_atomically
from .._preprocessing.tabulation import assign_category_values
from .header import SIGNATURE, ExportReport, Names, render_header
from .probes import check_input_resolution
from .translation import translate_model

type Precision = Literal["auto", "float", "double"]
PRECISIONS = "auto", "float", "double"


def export_c(
    model: Estimator,
    file: str | os.PathLike[str] | IO[str],
    *,
    name: str = "model",
    precision: Precision = "auto",
    force: bool = False,
) -> ExportReport:
    """Write a fitted classifier as one C99 header that needs no heap and no library.

    The header defines `NAME_predict`, `NAME_predict_proba` and `NAME_get_class_name`, which take
    float32 inputs. A model whose inputs float32 cannot resolve is refused with a ValueError.

    Parameters
    ----------
    model : a fitted HLMNN, LMNN with the vote, NCA, KNN, BoostedPrototypes or CompactKNN.
    file : a path, or a file opened in text mode.
    name : the prefix of every identifier, so that several models can be in one program.
    precision : the header's arithmetic. "auto" is "float", unless its rounding would change
        predictions, as it does with tied distances.
    force : whether to replace an existing file that is not an exported header.

    Returns
    -------
    A named tuple of `constant_bytes`, `name_bytes`, `stack_bytes` and the `precision` used.

    Examples
    --------
    >>> import io, hlmnn
    >>> model = hlmnn.KNN(1).fit([[0.0], [1.0]], ["off", "on"])
    >>> export_c(model, header := io.StringIO(), name="relay").name_bytes
    8
    >>> "int relay_predict(const float *features)" in header.getvalue()
    True
    """
    if not isinstance(file, str | bytes | os.PathLike):
        if not hasattr(file, "write"):
            raise TypeError(f"file must be a path or a file opened in text mode, not {file!r:.60}.")
        text, report = generate_header(model, name, precision)
        file.write(text)
        return report
    path = os.fsdecode(file)
    if not force and os.path.isfile(path) and os.path.getsize(path) and not is_header_file(path):
        message = "The file is not an exported header; pass force=True to replace it"
        raise FileExistsError(errno.EEXIST, message, path)
    text, report = generate_header(model, name, precision)
    write_header(text, path)
    return report


def generate_header(model: Estimator, name: str, precision: Precision) -> tuple[str, ExportReport]:
    if not isinstance(name, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(
            f"name must be an ASCII letter followed by letters, digits or _, not {name!r:.60}."
        )
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {PRECISIONS}, not {precision!r:.60}.")
    if not isinstance(model, ClassifierMixin):
        raise TypeError(f"model must be an hlmnn classifier, not {type(model).__name__}.")
    model._check_fitted()
    program = translate_model(model, precision)
    check_input_resolution(model)
    names = Names(
        type(model).__name__,
        model.classes_.tolist(),
        list(getattr(model, "feature_names_in_", [])) or None,
        model.n_features_in_,
        assign_category_values(model._encoder),
    )
    return render_header(program, names, name)


def write_header(text: str, path: str) -> None:
    with open_atomically(path) as file:
        file.write(text.encode("ascii"))


def is_header_file(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE.encode()
