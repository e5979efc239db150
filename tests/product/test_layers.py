"""The modules of core import one way only."""

import graphlib
import re

import pytest
from support import ROOT


def imports(folder):
    """For each module at the top of a crate, the others that it names."""
    found = {}
    for path in folder.rglob("*.rs"):
        parts = path.relative_to(folder).with_suffix("").parts
        code = re.sub(r"//.*", "", path.read_text("utf-8"))
        depth = len(parts) - (parts[-1] == "mod")
        root = rf"(?:\bcrate::|(?<!:)(?:super::){{{depth}}})"
        names = re.findall(root + r"(\w+)", code)
        for group in re.findall(root + r"\{([^;]*)\};", code):
            names += re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\{[^{}]*\}", "", group))
        found.setdefault(parts[0], set()).update(set(names) - {parts[0]})
    return {module: names & found.keys() for module, names in found.items() if module != "lib"}


def test_no_module_of_core_imports_one_that_imports_it():
    graph = imports(ROOT / "crates/core/src")
    assert "model" in graph["denoise"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_cycle_is_found_however_it_is_written(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "a.rs").write_text("use crate::{c::{X, Y}, b};")
    (tmp_path / "b/inner.rs").write_text("fn f() { super::super::d::g() }")
    (tmp_path / "c.rs").write_text("// crate::a")
    (tmp_path / "d.rs").write_text("use crate::a::Z;")
    assert imports(tmp_path) == {"a": {"b", "c"}, "b": {"d"}, "c": set(), "d": {"a"}}
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(imports(tmp_path)).prepare()
