"""Teaches two simulated scanners in both ways, and measures the errors on shapes that were not taught.

Usage: python -m benchmarks.teaching, after a release build. It exits 1 if a cut is under 15%.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from scanner_support import SCANNERS, UNSEEN, errors, teaching_flags, view
from support import COMMAND, by_the_command, succeed


def mean_errors(folder: Path, scanner: object, *flags: object) -> Any:
    scans = [(shape, *view(shape, scanner, seed)) for seed, shape in enumerate(UNSEEN, 100)]
    return np.mean([errors(shape, by_the_command(folder, *scan, *flags), scan[1]) for shape, *scan in scans], axis=0)


cuts = []
for scanner in SCANNERS:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        before, taught = mean_errors(folder, scanner), folder / "taught.safetensors"
        print(f"{scanner.__name__}, built in: {before[0]:.2f}°, {before[1]:.1f}% of a pixel")
        for way, flags in teaching_flags(folder, scanner).items():
            began = time.perf_counter()
            line = succeed(COMMAND, "train", *flags, "-o", taught).stderr.splitlines()[-1]
            seconds, after = time.perf_counter() - began, mean_errors(folder, scanner, "--dictionary", taught)
            cuts.extend(1 - after / before)
            print(
                f"  {way}, in {seconds:.0f} s: {after[0]:.2f}°, {after[1]:.1f}%; cut by {cuts[-2]:.0%}, {cuts[-1]:.0%}"
            )
            print(f"    {line.partition(': ')[2]}", flush=True)
sys.exit(int(min(cuts) < 0.15))
