"""Times reading and writing a million vertices: OBJ and PLY beside MeshLab and trimesh, and scenes beside Blender.

Usage: python -m benchmarks.file_speed [VERTICES], after a release build. It needs pymeshlab and trimesh, and
the Blender that tests/run installs.

scanmend is timed as a whole process, which also syncs its output to the disk; the peers only in their
two calls. To the same format scanmend copies the numbers that did not change, so the conversions,
where it prints every one, are timed too. Each figure is the best of three runs, or one if that is slow.
A scene is read into a PLY and written from one, so that scanmend copies nothing. So is a cloud, in each of
the point formats. Blender has none of those, no 3MF and no meshopt.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pymeshlab
import trimesh
from support import COMMAND, ROOT, noisy_torus, succeed

SLOW_SECONDS = 2
SCENES = ["usda", "usdc", "usdz", "glb", "3mf", "fbx"]
CLOUDS = ["xyz", "csv", "pts", "pcd", "ptx", "las", "laz", "e57"]
MESHOPT = "EXT_meshopt_compression"
RINGS = round((2.5 * int(sys.argv[1] if len(sys.argv) > 1 else 1_001_000)) ** 0.5)
IN_BLENDER = """
import pathlib, sys, time, exchange
began = time.perf_counter()
exchange.read(pathlib.Path(sys.argv[1]))
exchange.write(pathlib.Path(sys.argv[2]), **dict.fromkeys(sys.argv[3:], True))
print("seconds:", time.perf_counter() - began, flush=True)
"""


def by_scanmend(source: Path, target: Path) -> None:
    succeed(COMMAND, "convert", source, "-o", target)


def by_filling(source: Path, target: Path) -> None:
    succeed(COMMAND, "fill", source, "-o", target)


def by_meshlab(source: Path, target: Path) -> None:
    meshes = pymeshlab.MeshSet()
    meshes.load_new_mesh(str(source))
    meshes.save_current_mesh(str(target), save_vertex_normal=False)


def by_trimesh(source: Path, target: Path) -> None:
    trimesh.load_mesh(source, process=False).export(target)


def seconds_in_blender(source: Path, target: Path, *options: str) -> float:
    folders = os.pathsep.join(str(ROOT / name) for name in ("tests", "tests/blender"))
    line = ROOT / "target/venv/bin/python", "-c", IN_BLENDER, source, target, *options
    return float(succeed(*line, env=os.environ | {"PYTHONPATH": folders}).stdout.split("seconds:")[1].split()[0])


def compare_draco(folder: Path) -> None:
    """Only a mesh that changed is packed again, so scanmend's time includes filling its one hole."""
    points, quads = noisy_torus(RINGS)
    plain, packed, result = (folder / f"{name}.glb" for name in ("plain", "packed", "result"))
    trimesh.Trimesh(points, quads[1:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), process=False).export(plain)
    seconds_in_blender(plain, packed, "export_draco_mesh_compression_enable")
    ours = seconds(by_filling, packed, result)
    theirs = seconds_in_blender(packed, result, "export_draco_mesh_compression_enable")
    print(f"{'Draco':11} {ours:8.2f} {theirs:8.2f}", flush=True)


def time_meshopt(folder: Path) -> None:
    """This fills a hole too. scanmend packs the views that it adds to a file, so upsampling makes the input."""
    points, quads = noisy_torus(RINGS // 4)
    indices = quads[1:, [0, 1, 2, 0, 2, 3]].astype("<u4")
    (folder / "coarse.bin").write_bytes(data := points.astype("<f4").tobytes() + indices.tobytes())
    positions = {"bufferView": 0, "count": len(points), "componentType": 5126, "type": "VEC3"}
    corners = {"bufferView": 0, "byteOffset": 12 * len(points), "count": indices.size, "componentType": 5125}
    scene = {
        "asset": {"version": "2.0"},
        **{key: [MESHOPT] for key in ("extensionsUsed", "extensionsRequired")},
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        # The third keeps the plain view from being used again.
        "accessors": [positions, corners | {"type": "SCALAR"}, positions],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"uri": "coarse.bin", "byteLength": len(data)}],
    }
    (folder / "coarse.gltf").write_text(json.dumps(scene))
    succeed(COMMAND, "upsample", folder / "coarse.gltf", "--factor", 4, "-o", packed := folder / "meshopt.glb")
    assert all(mode in packed.read_bytes()[:10_000] for mode in (b'"ATTRIBUTES"', b'"TRIANGLES"'))
    print(f"{'meshopt':11} {seconds(by_filling, packed, folder / 'result.glb'):8.2f}", flush=True)


def there_and_back(plain: Path, suffix: str) -> float:
    by_scanmend(plain, other := plain.with_suffix(f".{suffix}"))
    return seconds(by_scanmend, other, plain.with_name("b.ply")) + seconds(by_scanmend, plain, other.with_stem("b"))


def seconds(tool: Callable[[Path, Path], object], source: Path, target: Path) -> float:
    times: list[float] = []
    while len(times) < 3 and sum(times) < SLOW_SECONDS:
        began = time.perf_counter()
        tool(source, target)
        times.append(time.perf_counter() - began)
        target.unlink()
    return min(times)


def main() -> None:
    points, quads = noisy_torus(RINGS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        trimesh.Trimesh(points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), process=False).export(folder / "a.ply")
        by_scanmend(folder / "a.ply", folder / "a.obj")
        print(f"{len(points):,} vertices; seconds to read and write\n{'':12}scanmend  MeshLab  trimesh")
        for source, target in ("obj", "obj"), ("ply", "ply"), ("ply", "obj"), ("obj", "ply"):
            paths = folder / f"a.{source}", folder / f"b.{target}"
            times = [seconds(tool, *paths) for tool in (by_scanmend, by_meshlab, by_trimesh)]
            print(f"{source} to {target} ", *(f"{each:8.2f}" for each in times), flush=True)
        print(f"{'':12}scanmend  Blender")
        for suffix in SCENES:
            ours, paths = there_and_back(folder / "a.ply", suffix), (folder / f"a.{suffix}", folder / f"b.{suffix}")
            theirs = "" if suffix == "3mf" else f"{seconds_in_blender(*paths):8.2f}"
            print(f"{suffix:11} {ours:8.2f}", theirs, flush=True)
        compare_draco(folder)
        time_meshopt(folder)
        trimesh.PointCloud(points).export(folder / "cloud.ply")
        for suffix in CLOUDS:
            print(f"{suffix:11} {there_and_back(folder / 'cloud.ply', suffix):8.2f}", flush=True)


if __name__ == "__main__":
    main()
