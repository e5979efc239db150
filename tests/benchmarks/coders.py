"""Compares the sparse coders with SPAMS, for agreement and for speed, at both of the paper's sizes.

Usage: python -m benchmarks.coders [SIGNALS], with numpy and spams-bin, after
`cargo build --release --example coders`. It exits with 1 if the codes differ.
"""

import os
import sys
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spams
from numpy.typing import NDArray
from support import COMMAND, succeed

# Values in a patch, atoms, lambda, and L while learning.
SIZES = (25, 63, 0.48, 3), (225, 550, 0.16, 12)
EPSILON = 0.05


def masked_codes(dictionary: NDArray[Any], signals: NDArray[Any], known: NDArray[Any], most: int) -> NDArray[Any]:
    """For the first signals, by plain OMP on the masked atoms at unit length. SPAMS's ompMask picks other atoms."""
    codes = []
    for signal, rows in zip(signals.T[:300], known.T):
        lengths = np.linalg.norm(dictionary[rows], axis=0)
        atoms = np.asfortranarray(dictionary[rows] / lengths)
        codes.append(spams.omp(signal[rows, None], atoms, L=most, eps=0.0, numThreads=1).toarray()[:, 0] / lengths)
    return np.array(codes)


def compare(folder: Path, count: int, length: int, atoms: int, penalty: float, most: int) -> Iterator[float]:
    rng = np.random.default_rng(0)
    dictionary = rng.normal(size=(length, atoms))
    dictionary /= np.linalg.norm(dictionary, axis=0)
    planted = rng.normal(size=(atoms, count)) * (rng.random((atoms, count)) < most / atoms)
    known = np.asfortranarray(rng.random((length, count)) < 0.8)
    whole = np.asfortranarray(dictionary @ planted + 0.03 * rng.normal(size=(length, count)), "f4")
    dictionary = np.asfortranarray(dictionary, "f4")
    dictionary.T.tofile(folder / "atoms")
    known.T.astype("f4").tofile(folder / "known")
    cases = [
        ("omp", 2, EPSILON, whole, partial(spams.omp, eps=EPSILON)),
        ("omp", most, EPSILON, whole, partial(spams.omp, eps=EPSILON)),
        ("masked", 2, 0, whole * known, partial(spams.ompMask, B=known, eps=0.0)),
        # SPAMS halves the squared error, and its L counts the path's turns, so the path runs to its end here.
        ("lasso", min(length, 64), penalty, whole, partial(spams.lasso, lambda1=penalty / 2)),
    ]
    for coder, limit, setting, signals, peer in cases:
        signals.T.tofile(folder / "signals")
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            call = partial(peer, signals, D=dictionary, L=limit, numThreads=threads)
            theirs = min(timeit.repeat(call, number=1, repeat=3))
            done = succeed(COMMAND.parent / "examples/coders", folder, length, threads, coder, limit, setting)
            codes = np.fromfile(folder / "codes", "f4").reshape(count, atoms)
            expected = masked_codes(dictionary, signals, known, limit) if coder == "masked" else call().toarray().T
            same = np.mean(abs(codes[: len(expected)] - expected).max(axis=1) < 1e-3)
            print(
                f"{length} x {atoms} {coder:6} L={limit:<2} {threads} threads:",
                f"{1e6 * float(done.stdout) / count:6.2f} us a signal,",
                f"{theirs / float(done.stdout):4.1f} times as fast as SPAMS; {same:.2%} of the codes agree",
            )
            yield same


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
    with tempfile.TemporaryDirectory() as name:
        sys.exit(int(min(same for size in SIZES for same in compare(Path(name), count, *size)) < 0.99))
