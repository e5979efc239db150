"""The double claims nothing that SideFX's stubs do not."""

import ast
import inspect
from importlib.metadata import distribution

import hou

STUBS = ast.parse(distribution("types-houdini").locate_file("hou-stubs/__init__.pyi").read_text())


def declared(scope):
    """What a stub module or class holds, with what it inherits."""
    found = {}
    for base in getattr(scope, "bases", []):
        found |= declared(TOP[base.id]) if getattr(base, "id", None) in TOP else {}
    for item in scope.body:
        found[getattr(item, "name", None) or getattr(getattr(item, "target", None), "id", None)] = item
    return found


TOP = declared(STUBS)


def compare(double, stubs, path):
    """Yields each public name that was checked."""
    for name, value in vars(double).items():
        if name.startswith("_") or inspect.ismodule(value):
            continue
        assert name in stubs, f"{path}.{name} is not in Houdini"
        if inspect.isfunction(value):
            ours, theirs = list(inspect.signature(value).parameters), stubs[name].args
            assert ours == [argument.arg for argument in theirs.args][: len(ours)], f"{path}.{name}"
            required = len(ours) - len(value.__defaults__ or ())
            assert required == len(theirs.args) - len(theirs.defaults), f"{path}.{name}"
        elif inspect.isclass(value) and value.__module__ == "hou":
            yield from compare(value, declared(stubs[name]), f"{path}.{name}")
        yield f"{path}.{name}"


def test_every_public_name_and_signature_is_houdini_s():
    assert {"hou.pwd", "hou.SopVerb.setParms", "hou.numericData.Float64"} < set(compare(hou, TOP, "hou"))
