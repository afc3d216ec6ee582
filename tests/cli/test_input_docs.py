import re
import shlex
import sys
from pathlib import Path

import pytest

from moaac.cli import main
from moaac.space.sources import as_space

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "page", ["spaces.md", "scenarios.md", "command-line.md", "python.md", "../README.md"]
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """A block marked `file=NAME` is saved; the other Python and shell blocks are run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    text = (DOCS / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    for language, file, code in blocks:
        if file:
            Path(file).write_text(code)
            assert page != "spaces.md" or as_space(file).forbidden
        elif language == "python":
            exec(code, {"__name__": "__main__"})
        elif language == "sh" and "README" not in page:  # its commands install, and CI runs them
            for line in code.splitlines():
                assert main(shlex.split(line)[1:]) == 0, line
