import json
import re
import sys
from pathlib import Path
from zipfile import ZipFile

import hou
import pytest
from support import built


@pytest.fixture(scope="session")
def asset(tmp_path_factory):
    """The node's folder, found as Houdini finds it once the zip is unpacked into its packages."""
    packages = tmp_path_factory.mktemp("packages")
    with ZipFile(built("*houdini*.zip")) as archive:
        archive.extractall(packages)
    (description,) = packages.glob("*.json")
    home = Path(json.loads(description.read_text())["hpath"].replace("$HOUDINI_PACKAGE_PATH", str(packages)))
    sys.path.insert(0, str(home / "scripts/python"))
    return home / "otls/scanmend.hda/Sop_1scanmend"


@pytest.fixture(scope="session")
def defaults(asset):
    """Each parameter's default, from the asset's own dialog script."""
    pattern = r'name "(\w+)"\s+label ".*"\s+type (\w+)\s+(size \d\s+)?default \{ "(.*)" \}'
    types, found = (
        {"float": float, "integer": int, "toggle": int},
        re.findall(pattern, (asset / "DialogScript").read_text()),
    )
    return {
        name: tuple(map(float, default.split('" "'))) if size else types.get(kind, str)(default)
        for name, kind, size, default in found
    }


@pytest.fixture
def cook(asset, defaults):
    def run(geometry, again=None, **parms):
        """`again` is a node from an earlier cook."""
        assert parms.keys() <= defaults.keys()
        hou._current = hou.SopNode(geometry, defaults | parms)
        hou._current._cached = again._cached if again else {}
        exec((asset / "PythonCook").read_text(), {})
        return hou._current

    return run
