import runpy
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def result_of(example, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [example, *map(str, arguments)])
    return runpy.run_path(str(EXAMPLES / example), run_name="__main__")["result"]


def test_the_function_example_trades_length_for_moves(monkeypatch):
    result = result_of("function.py", monkeypatch)
    assert result.statuses == {"ok": 100}
    assert result.pick("length").config["sweeps"] > result.pick("moves").config["sweeps"]


def test_the_script_example_compresses(monkeypatch):
    result = result_of("script/tune.py", monkeypatch)
    assert result.statuses == {"ok": 30} and result.pick("ratio").performance["ratio"] > 3


@pytest.mark.skipif(not shutil.which("minisat"), reason="needs minisat")
def test_minisat_accepts_every_configuration_and_is_measured(monkeypatch, tmp_path):
    result = result_of("minisat/tune.py", monkeypatch, "--variables", 60, "--trials", 30, "--out", tmp_path)
    assert result.statuses == {"ok": 30} and result.incumbents
    assert result.trials.cpu_time.between(0, 5, "neither").all() and result.trials.memory.between(1, 25).all()
