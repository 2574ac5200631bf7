import re
from pathlib import Path

import pytest

import hlmnn
from hlmnn._export import runtime, verification

requires_compiler = pytest.mark.skipif(not verification.find_compiler(), reason="no C compiler")


@requires_compiler
def test_export_checks_header_and_prints_sizes(run):
    assert run("fit train.csv -o model.npz --method compact --max-bytes 100")[0] == 0
    status, out, _ = run("export model.npz -o my-sensor.h")
    assert status == 0
    assert int(re.search(r"flash: (\d+)", out)[1]) == hlmnn.load("model.npz").n_bytes_ <= 100
    assert "check: 5000 of 5000" in out
    header, stack_bytes = Path("my-sensor.h").read_text(), re.search(r"stack: \D+(\d+)", out)[1]
    assert f"#define MY_SENSOR_STACK_BYTES {stack_bytes}\n" in header
    assert "#define MY_SENSOR_COLUMN_B 1 " in header


@requires_compiler
def test_header_that_fails_check_is_not_written(run, monkeypatch):
    read_text = runtime.read_resource_text
    monkeypatch.setattr(
        runtime, "read_resource_text", lambda path: read_text(path).replace("sum += (", "sum -= (")
    )
    run("fit train.csv -o model.npz --method knn")
    status, _, err = run("export model.npz -o model.h")
    assert status != 0
    assert "was not written" in err
    assert not Path("model.h").exists()
    assert run("export model.npz -o model.h --no-check")[0] == 0


def test_export_without_compiler_says_so(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run("fit train.csv -o model.npz --method lmnn")
    assert "no C compiler" in run("export model.npz -o 2.h")[1]
    assert "model_2_predict" in Path("2.h").read_text()


def test_export_replaces_only_its_own_header(run):
    run("fit train.csv -o model.npz --method knn")
    data = Path("train.csv").read_text()
    assert "--force" in run("export model.npz -o train.csv --no-check")[2]
    assert "is the input file" in run("export model.npz -o model.npz --force")[2]
    assert Path("train.csv").read_text() == data
    assert run("export model.npz -o train.csv --no-check --force")[0] == 0
    assert run("export model.npz -o train.csv --no-check --name second")[0] == 0
    assert "second_predict" in Path("train.csv").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit train.csv -o model.npz --max-bytes 999", "applies only to the method compact"),
        ("fit train.csv -o model.npz --method compact --max-bytes 8", "the minimum is"),
        ("evaluate train.csv --methods knn compact --max-bytes 8", "the minimum is"),
    ],
)
def test_invalid_byte_budget_is_refused(run, line, message):
    status, _, err = run(line)
    assert status != 0
    assert message in err
