"""Folders of scans, for the batch tests."""

import json

from support import SAMPLE, noisy_torus, write_obj


def make_library(folder, count=6, rings=40):
    """Good scans in subfolders, two broken ones, and a file of another kind. Returns the good ones' names."""
    names = [f"shelf {k % 3}/scan{k}.obj" for k in range(count)]
    for k, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_obj(folder / name, *noisy_torus(rings + k, sigma=0.1 + 0.05 * (k % 5)))
    (folder / "sample.PLY").write_bytes(SAMPLE.read_bytes())
    (folder / "cut.ply").write_bytes(SAMPLE.read_bytes()[:5000])
    (folder / "shelf 1/empty.obj").write_bytes(b"")
    (folder / "notes.txt").write_text("not a scan")
    return [*names, "sample.PLY"]


def contents(folder):
    """Every file but the records and the report's tables, which hold times."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.stem != "report")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files if ".scanmend" not in path.parts}


def rows(folder):
    report = json.loads((folder / "report.json").read_text())
    assert report["version"] == 1
    return report["rows"]


def timeless_rows(folder):
    return [{**row, "seconds": None} for row in rows(folder)]
