"""Every example in the manual runs as written."""

import importlib
import os
import re
import shlex
import sys
import tomllib
from configparser import ConfigParser
from pathlib import Path
from types import SimpleNamespace

import pytest

import moaac
from moaac import registry
from moaac.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
INSTALLS = "python3 -m venv"  # .ci/run runs these


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def cluster_without_slurm(**requests):
    from dask.distributed import LocalCluster

    class OneJob(LocalCluster):
        def scale(self, n=0, jobs=0):
            return super().scale(min(n + jobs, 1))

    here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    return OneJob(n_workers=0, processes=False, **here)


def register_entry_points():
    """What installing the current folder would do, but within that folder."""
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    (folder := Path("parts-1.dist-info")).mkdir()
    (folder / "METADATA").write_text(f"Name: {project['name']}")
    groups = ConfigParser()
    groups.read_dict(project["entry-points"])
    with (folder / "entry_points.txt").open("w") as file:
        groups.write(file)
    importlib.invalidate_caches()
    registry.entries.cache_clear()


def run_page(page, namespace):
    """A block marked `file=NAME` is saved, and Python and shell blocks are run. `text` is only shown."""
    for language, file, code in BLOCK.findall(text_of(page)):
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            importlib.invalidate_caches()
            exec(compile(code, page, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                if line == "pip install -e .":
                    register_entry_points()
                elif not line.startswith(INSTALLS):
                    program, *arguments = shlex.split(line, comments=True)
                    assert program == "moaac" and main(arguments) == 0, line
        else:
            assert language == "text", f"Nothing runs this block:\n{code}"


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(text_of(page))])
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    request.addfinalizer(registry.entries.cache_clear)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setitem(sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=cluster_without_slurm))
    run_page(page, {"__name__": "__main__"})


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", path.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text_of(page))):
        path = PAGES[page].parent / file if file else PAGES[page]
        assert path.exists() and (not anchor or anchor in anchors_of(path)), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page for page in list(PAGES)[1:] if f"(docs/{page})" not in text_of("README.md")] == []


def test_the_api_page_names_all_that_is_public():
    assert [name for name in moaac.__all__ if not re.search(rf"`{name}\b", text_of("api.md"))] == []
