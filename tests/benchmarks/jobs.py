"""Does users' jobs with scanmend, and checks each result on its own. Exits 1 where a case fails.

Name groups or cases to run only those. Another seed gives other sizes and noise; all seeds should pass.
"""

from __future__ import annotations

import importlib
import sys
import tempfile
from pathlib import Path

import numpy as np

from .arguments import parser_for
from .job_cases.common import CASES, Bench

GROUPS = ("safety", "denoising", "filling", "repairing", "clouds", "depth", "exchange")


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("names", nargs="*", help=f"cases, or the groups {', '.join(GROUPS)}")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for group in GROUPS:
        importlib.import_module(f".job_cases.{group}", __package__)
    passed, failed = 0, []
    for case in CASES:
        group = case.__module__.split(".")[-1]
        if options.names and not {group, case.__name__} & set(options.names):
            continue
        with tempfile.TemporaryDirectory() as folder:
            rng = np.random.default_rng(options.seed)
            bench = Bench(options.command, Path(folder), options.data / "jobs", options.data / "corpus", rng)
            verdicts: list[tuple[object, str]] = []
            try:
                verdicts.extend(case(bench))
            except Exception as fault:  # an output that cannot be read fails its case, not the run
                verdicts.append((False, f"{type(fault).__name__}: {fault}"))
        for holds, figure in verdicts:
            print(f"{'ok  ' if holds else 'FAIL'} {group}/{case.__name__}: {figure}", flush=True)
        if verdicts and all(holds for holds, _ in verdicts):
            passed += 1
        else:
            failed.append(case.__name__)
    print(f"{passed} passed, {len(failed)} failed" + (f": {', '.join(failed)}" if failed else ""))
    return int(bool(failed) or not passed)


if __name__ == "__main__":
    sys.exit(main())
