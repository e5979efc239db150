"""The formats of DCC pipelines and scanners. expected.json has what other readers find in each file."""

from __future__ import annotations

import json

import numpy as np

from ..measures import face_normals
from .common import Bench, Verdicts, case, load


@case
def ordinary_files_are_read(bench: Bench) -> Verdicts:
    for name, expected in json.loads((bench.jobs / "exchange/expected.json").read_text()).items():
        done = bench.attempt("convert", bench.jobs / "exchange" / name, "-o", "out.ply")
        if done.returncode:
            yield False, f"{name}: {done.stderr.strip().split(name)[-1][2:90]}"
            continue
        model = load(bench.folder / "out.ply")
        points = model.points[np.isfinite(model.points).all(axis=1)]
        # Whatever the unit and the up axis, the area over the squared diagonal is the same.
        found = {
            "points": len(points),
            "triangles": len(model.faces),
            "shape": float(face_normals(model)[1].sum() / (np.ptp(points, axis=0) ** 2).sum()),
        }
        found = {key: found[key] for key in expected}
        yield (
            all(np.isclose(found[key], expected[key], rtol=0.01 if key == "shape" else 0) for key in expected),
            f"{name}: {found}",
        )


@case
def usd_comes_back_whole(bench: Bench) -> Verdicts:
    from pxr import Usd

    def contents(path: object) -> dict[str, object]:
        stage = Usd.Stage.Open(str(path))
        found = {
            str(a.GetPath()): (getattr(a.Get(), "path", a.Get()), a.GetConnections())
            for prim in stage.Traverse()
            for a in prim.GetAuthoredAttributes()
        }
        return found | {
            str(r.GetPath()): r.GetTargets() for prim in stage.Traverse() for r in prim.GetAuthoredRelationships()
        }

    for path in sorted((bench.jobs / "exchange").glob("*.usd*")):
        bench.run("denoise", path, "-o", path.name)
        before, after = contents(path), contents(bench.folder / path.name)
        changed = {key.rpartition(".")[2] for key in before | after if before.get(key) != after.get(key)}
        yield (
            "points" in changed and changed <= {"points", "normals", "primvars:normals", "extent"},
            f"{path.name}: changed {sorted(changed)}",
        )
