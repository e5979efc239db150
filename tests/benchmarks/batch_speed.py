"""Measures a batch of small meshes: how busy the cores are, its memory, a rerun, and a long report in Chromium.

Usage: python -m benchmarks.batch_speed [COUNT ...], after tests/run. It needs GNU time.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from support import COMMAND, noisy_torus, succeed, write_obj


def measured(folder: Path) -> tuple[float, float, float]:
    """Seconds, the share of the cores in use, and peak megabytes."""
    began = time.perf_counter()
    done = succeed("/usr/bin/time", "-f", "%U %S %M", COMMAND, "batch", "denoise", folder / "in", "-o", folder / "out")
    seconds, (user, system, peak) = time.perf_counter() - began, map(float, done.stderr.split()[-3:])
    return seconds, (user + system) / seconds / len(os.sched_getaffinity(0)), peak / 1024


def library(folder: Path, count: int, rings: int) -> Path:
    (folder / "in").mkdir(parents=True)
    model = write_obj(folder / "model.obj", *noisy_torus(rings))
    for k in range(count):
        shutil.copy(model, folder / f"in/{k}.obj")
    os.sync()
    return folder


def time_report(path: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        page.goto(path.as_uri())
        print(f"the report opens in {time.perf_counter() - began:.2f} s")
        for heading in "File", "Seconds":
            began = time.perf_counter()
            page.get_by_role("button", name=heading, exact=True).click()
            page.evaluate("new Promise(requestAnimationFrame)")
            print(f"it sorts by {heading} in {time.perf_counter() - began:.2f} s")


with tempfile.TemporaryDirectory() as scratch:
    for count in map(int, sys.argv[1:] or ["100", "1000", "10000"]):
        folder = library(Path(scratch) / str(count), count, 72 if count < 10_000 else 30)
        (first, busy, peak), (again, _, _) = measured(folder), measured(folder)
        print(f"{count} files: {first:.2f} s, cores {busy:.0%} busy, {peak:.0f} MB; rerun {again / first:.2%} of that")
    time_report(folder / "out/report.html")
