"""The README's and the manual's examples, and the notebooks, run as written."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from support.samplers import thorough

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)# ]+)[)#]")


def name(path):
    return path.name


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in EXAMPLE.findall(page.read_text()):
        exec(compile(example, page.name, "exec"), namespace)
    assert namespace.keys() > {"__builtins__"}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    assert not [
        link for link in LINK.findall(page.read_text()) if not (page.parent / link).exists()
    ]


@pytest.mark.parametrize("path", thorough(NOTEBOOKS, NOTEBOOKS[3]), ids=name)
def test_notebooks_run_and_draw_the_pictures_that_they_keep(path, tmp_path):
    def pictures(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return sum("image/png" in output.get("data", {}) for output in outputs)

    notebook = nbformat.read(path, as_version=4)
    kept = pictures(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert pictures(notebook) == kept > 0
