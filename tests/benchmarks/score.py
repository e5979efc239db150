"""Scores scanmend, at default settings, against the recorded peers.

A suite's ratio is the geometric mean, over its cases, of our error divided by the lowest
error of any peer at any setting on that case. Exits 1 where a case fails or a suite
misses its target in targets.json.
"""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from .arguments import parser_for, targets_of
from .formats import Mesh, read
from .measures import MEASURES, Figures, Invalid, faces_per_edge, require


def check_contract(suite: str, result: Any, given: Any) -> None:
    """What our results owe beyond the peers'."""
    if suite == "upsample":
        require(12 <= len(result.faces) / len(given.faces) <= 20, "--factor 4 must give about 16 times the faces")
    if suite == "reconstruct":
        require(0 < 3 * len(result.points) <= len(given.points), "more than one vertex for three points")
        require(len(result.faces) and (faces_per_edge(result.faces) == 2).all(), "not closed and manifold")


def run(command: list[str], corpus: Path, case: dict[str, Any], extra: list[str]) -> tuple[Figures, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = corpus / case["input"]
        output = Path(folder) / f"result{'.xyz' if case['suite'] == 'points' else case['output']}"
        began = time.perf_counter()
        done = subprocess.run([*command, *case["args"], path, "-o", output, *extra], capture_output=True, text=True)
        seconds = time.perf_counter() - began
        if done.returncode or not output.exists():
            raise Invalid(f"exit {done.returncode}: {done.stderr.strip()[-200:]}")
        result, given = read(output), read(path)
        require(np.isfinite(result.points if isinstance(result, Mesh) else result).all(), "NaN or infinity")
        check_contract(case["suite"], result, given)
        return MEASURES[case["suite"]](result, given, read(corpus / case["truth"])), seconds


def summarise(suite: str, rows: list[tuple[Figures, Figures]], targets: Figures) -> list[str]:
    """Prints the suite's figures and returns the targets that it misses."""
    missed = []
    for measure, target in targets.items():
        ours, best = (np.array([row[side][measure] for row in rows]) for side in (0, 1))
        if suite == "clean":  # the best that any tool can do is nothing, so the target is absolute
            figure, text = ours.max(), f"worst {ours.max():.3f}"
        else:
            figure = np.exp(np.log(ours / best).mean())
            text = f"ratio {figure:.3f}, worst case {(ours / best).max():.2f}"
        print(f"== {suite} {measure}: mean {ours.mean():.3f}, best peer {best.mean():.3f}, {text}, target {target}")
        if not figure <= target:
            missed.append(f"{suite} {measure} {figure:.3f} > {target}")
    return missed


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(MEASURES)}; all if none is named")
    parser.add_argument("--with", dest="extra", default="", help="more flags for the command, as --with='--a 1'")
    options = parser.parse_args()
    corpus, missed = options.data / "corpus", []
    cases, peers = (json.loads((corpus / name).read_text()) for name in ("cases.json", "peers.json"))
    for suite in options.suites or MEASURES:
        rows = []
        for case in (c for c in cases if c["suite"] == suite):
            key = f"{suite}/{case['name']}"
            try:
                ours, seconds = run(options.command, corpus, case, shlex.split(options.extra))
            except Invalid as fault:
                print(f"{key:38} FAILED {fault}")
                missed.append(f"{key} failed")
                continue
            best = {m: min(entry["tuned"][m] for entry in peers[key].values()) for m in ours}
            rows.append((ours, best))
            print(f"{key:38}", *(f"{m} {ours[m]:7.3f} (peer {best[m]:7.3f})" for m in ours), f"{seconds:5.1f} s")
        missed += summarise(suite, rows, targets_of(suite)) if rows else [f"{suite} has no result"]
    print("short: " + "; ".join(missed) if missed else "every target met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
