"""Saving over an existing file."""

import os

import numpy as np
import pytest
from support.datasets import make_overlapping_pairs

import hlmnn

X, y = make_overlapping_pairs(60)


def test_failed_save_preserves_existing_file(tmp_path, monkeypatch):
    def write_partially_and_raise(file, **arrays):
        file.write(b"PK half")
        raise OSError("No space left on device")

    path, model = tmp_path / "model.npz", hlmnn.KNN().fit(X, y)
    hlmnn.save(model, path)
    expected = path.read_bytes()
    with pytest.raises(hlmnn.NotFittedError):
        hlmnn.save(hlmnn.KNN(), path)
    monkeypatch.setattr(np, "savez", write_partially_and_raise)
    with pytest.raises(OSError, match="No space"):
        hlmnn.save(model, path)
    assert path.read_bytes() == expected
    assert os.listdir(tmp_path) == ["model.npz"]


def test_overwrite_preserves_permissions_and_symlink(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    hlmnn.save(hlmnn.KNN().fit(X, y), link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.stat().st_size > 0
