"""Writes every file that follows from the Rust declarations. With --check it only lists the stale ones."""

from __future__ import annotations

import argparse
import subprocess
import sys
from json import loads
from pathlib import Path
from typing import Any

from generators import houdini, python, reference

ROOT = Path(__file__).resolve().parents[2]
ASSET = "houdini/otls/scanmend.hda/Sop_1scanmend"


def from_rust(what: str) -> str:
    line = ["cargo", "run", "--quiet", "--release", "--example", "declared", what]
    return subprocess.run(line, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def generated_files() -> dict[str, str]:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--lib", "--examples"], cwd=ROOT, check=True)
    description: dict[str, Any] = loads(from_rust("operations"))
    operations = description["operations"] + description["tools"]
    in_hosts = [operation for operation in operations if operation["name"] not in ("convert", "teach")]
    return {
        "plugin/include/scanmend.h": from_rust("header"),
        "plugin/python/scanmend/_operations.py": python.module(description["version"], operations),
        f"{ASSET}/DialogScript": houdini.dialog_script(in_hosts),
        f"{ASSET}/Help": houdini.help_card(in_hosts),
        f"{ASSET}/Tools.shelf": houdini.shelf(in_hosts),
        "docs/reference.md": reference.page(operations),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check, stale = parser.parse_args().check, False
    for name, text in generated_files().items():
        path = ROOT / name
        if not check:
            path.write_bytes(text.encode())
        elif not path.exists() or path.read_bytes() != text.encode():
            print(f"{name} is stale: run plugin/tools/generate.py")
            stale = True
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
