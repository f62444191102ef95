"""No module imports itself by way of others, not even for typing or inside a function."""

import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp


def test_there_is_no_import_cycle():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    graph = grimp.build_graph(*project["tool"]["importlinter"]["root_packages"], cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # Raises CycleError, naming the cycle.
    assert order.index("sportsbayes.models.fit") < order.index("sportsbayes.models.spec")
