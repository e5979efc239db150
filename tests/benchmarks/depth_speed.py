"""Times `restore` on a 640 x 480 frame, from file to file, beside BM3D on the same frame in memory.

Usage: python -m benchmarks.depth_speed [FRAME.png], with bm3d, pillow and plyfile, after `cargo build --release`.
"""

import sys
import tempfile
import timeit
from pathlib import Path

import bm3d
import numpy as np
from depth_support import noisy, room
from PIL import Image
from support import COMMAND, succeed

with tempfile.TemporaryDirectory() as name:
    frame = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(name) / "frame.png"
    if len(sys.argv) == 1:
        holes = np.kron(np.random.default_rng(0).random((60, 80)) < 0.02, np.ones((8, 8), bool))
        Image.fromarray(np.where(holes, 0, noisy(room(640), 10)[:480]).astype("u2")).save(frame)
    ours = min(timeit.repeat(lambda: succeed(COMMAND, "restore", frame, "-o", f"{name}/out.png"), number=1, repeat=5))
    theirs = min(timeit.repeat(lambda: bm3d.bm3d(np.asarray(Image.open(frame), float), 10), number=1, repeat=2))
    print(f"restore {ours:.3f} s, BM3D {theirs:.2f} s: {ours / theirs:.3f} of its time")
