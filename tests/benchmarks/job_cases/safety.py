"""Nothing of the user's is lost, and nothing is silently wrong."""

from __future__ import annotations

import json
import shutil
import time

import numpy as np
import tifffile
import trimesh
from PIL import Image

from ..formats import Mesh, read_mesh, write_ply
from .common import Bench, Verdicts, case, terrain

NODATA, GEO_KEYS, PIXEL_SCALE, TIE_POINT = 42113, 34735, 33550, 33922


def put(bench: Bench, name: str, shape: str) -> bytes:
    (bench.folder / name).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(bench.corpus / f"mesh/{shape}.ply", bench.folder / name).read_bytes()


@case
def a_batch_keeps_the_user_s_files(bench: Bench) -> Verdicts:
    put(bench, "in/a.ply", "cube_n1")
    (bench.folder / "in/b.ply").write_text("junk")
    bench.attempt("batch", "denoise", "in", "-o", "out")
    retouched, own = put(bench, "out/a.ply", "block_n1"), put(bench, "out/b.ply", "block_n2")
    put(bench, "in/b.ply", "sphere_n1")
    bench.attempt("batch", "denoise", "in", "-o", "out")
    yield (bench.folder / "out/a.ply").read_bytes() == retouched, "a retouched result stays"
    yield (bench.folder / "out/b.ply").read_bytes() == own, "a file that no batch made stays"
    bench.run("batch", "denoise", "in", "-o", "shared")
    first = (bench.folder / "shared/a.ply").read_bytes()
    put(bench, "other/a.ply", "joint_n1")
    bench.attempt("batch", "denoise", "other", "-o", "shared")
    yield (bench.folder / "shared/a.ply").read_bytes() == first, "the result of another folder's scan stays"


@case
def a_batch_misses_no_scan_in_silence(bench: Bench) -> Verdicts:
    put(bench, "site/day1/a.ply", "cube_n1")
    put(bench, "site/day2/b.ply", "sphere_n1")
    (bench.folder / "site/day2/c.abc").write_bytes(b"Ogawa\xff\x00\x01" + bytes(64))
    bench.run("batch", "denoise", "site/day1", "-o", "clean")
    bench.attempt("batch", "denoise", "clean", "-o", "site/day1")
    bench.attempt("batch", "denoise", "site", "-o", "all")
    yield (bench.folder / "all/day1/a.ply").exists(), "a folder is still read after a refused batch into it"
    yield "c.abc" in (bench.folder / "all/report.html").read_text(), "the report names a model that was not read"


@case
def no_output_replaces_a_texture(bench: Bench) -> Verdicts:
    model = put(bench, "scan.ply", "cube_n1")
    (bench.folder / "scan.ply").write_bytes(
        model.replace(b"element vertex", b"comment TextureFile scan.png\nelement vertex", 1)
    )
    Image.new("RGB", (4, 4)).save(bench.folder / "scan.png")
    texture = (bench.folder / "scan.png").read_bytes()
    bench.attempt("denoise", "scan.ply", "-o", "scan.clean.ply", "--preview", "scan.png")
    yield (bench.folder / "scan.png").read_bytes() == texture, "--preview keeps the model's texture"


@case
def no_setting_is_ignored_in_silence(bench: Bench) -> Verdicts:
    put(bench, "mesh.ply", "cube_n2")
    write_ply(bench.folder / "cloud.ply", Mesh(read_mesh(bench.corpus / "mesh/cube_n2.ply").points))
    for line in (
        "denoise cloud.ply --atoms 5",
        "denoise mesh.ply --remove-outliers",
        "restore cloud.ply --max-size 3",
        "fill mesh.ply --atoms 5",
    ):
        words = line.split()
        bench.run(*words[:2], "-o", "plain.ply")
        done = bench.attempt(*words, "-o", "set.ply")
        has_effect = (
            not done.returncode and (bench.folder / "set.ply").read_bytes() != (bench.folder / "plain.ply").read_bytes()
        )
        yield (
            has_effect or words[2].lstrip("-") in done.stderr.lower().replace("_", "-"),
            f"`{line}` has an effect, or a message names the setting",
        )
    bench.run("denoise", "mesh.ply", "-o", "local.ply", "--method", "local", "--atoms", 64)
    done = bench.attempt("denoise", "mesh.ply", "-o", "trained.ply", "--method", "trained", "--atoms", 64)
    is_same = (
        not done.returncode and (bench.folder / "trained.ply").read_bytes() == (bench.folder / "local.ply").read_bytes()
    )
    yield not is_same, "--method trained never runs another method"


@case
def a_memory_cap_gives_a_message(bench: Bench) -> Verdicts:
    put(bench, "in/small.ply", "cube_n1")
    write_ply(bench.folder / "in/big.ply", terrain(0.2 * bench.rng.normal(size=(2200, 2200))))
    cap = "ulimit -v 700000;"
    done = bench.attempt("denoise", "in/big.ply", "-o", "out.ply", "--threads", 2, before=cap)
    yield (
        done.returncode == 0 or (done.returncode == 1 and "big.ply" in done.stderr),
        f"denoise exits with {done.returncode}",
    )
    done = bench.attempt("batch", "denoise", "in", "-o", "out", "--threads", 2, before=cap)
    yield (
        done.returncode in (0, 3) and (bench.folder / "out/small.ply").exists(),
        f"a batch exits with {done.returncode}",
    )


@case
def compare_is_quick_across_units(bench: Bench) -> Verdicts:
    ball, seconds = trimesh.creation.icosphere(5), []
    write_ply(bench.folder / "a.ply", Mesh(np.array(ball.vertices), np.array(ball.faces)))
    for scale in (1.001, 1000):
        write_ply(bench.folder / "b.ply", Mesh(scale * np.array(ball.vertices), np.array(ball.faces)))
        began = time.perf_counter()
        bench.attempt("compare", "a.ply", "b.ply")
        seconds.append(time.perf_counter() - began)
    yield seconds[1] < 20 * seconds[0], f"metres against millimetres take {seconds[1] / seconds[0]:.0f} times as long"


@case
def degrees_are_not_lengths(bench: Bench) -> Verdicts:
    for path in bench.files("degrees"):
        done = bench.attempt("denoise", path, "-o", "out.las")
        yield (
            done.returncode == 1 and "degree" in done.stderr,
            f"{path.name}: exit {done.returncode}; a refusal must say 'degrees'",
        )


@case
def elevation_models_keep_their_meaning(bench: Bench) -> Verdicts:
    y, x = np.indices((128, 128))
    heights = np.rint(200 + 30 * np.sin(x / 20) * np.cos(y / 25) + bench.rng.normal(size=x.shape)).astype(np.int16)
    tiles = iter([heights[:64, :64], None, heights[64:, :64], heights[64:, 64:]])
    nodata = [(NODATA, "s", 0, "-9999", True)]
    tifffile.imwrite(bench.folder / "sparse.tif", tiles, shape=x.shape, dtype=np.int16, tile=(64, 64), extratags=nodata)
    bench.run("denoise", "sparse.tif", "-o", "out.tif")
    result = tifffile.imread_mesh(bench.folder / "out.tif")
    yield (result[:64, 64:] == -9999).all(), "a tile that the file leaves out stays without data"
    lake = np.hypot(x - 60, y - 60) < 9
    tifffile.imwrite(bench.folder / "coast.tif", np.where(lake, 0, heights).astype(np.int16), extratags=nodata)
    bench.run("fill", "coast.tif", "-o", "out.tif")
    yield (
        (tifffile.imread_mesh(bench.folder / "out.tif")[lake] == 0).all(),
        "0 is a height where the file names another nodata",
    )
    place = [(PIXEL_SCALE, "d", 3, (30, 30, 0), True), (TIE_POINT, "d", 6, (0, 0, 0, 5e5, 4e6, 0), True)]
    pixel_is_point = (GEO_KEYS, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 2, 3072, 0, 1, 32633), True)
    tifffile.imwrite(bench.folder / "map.tif", (1000 + 3.0 * x).astype(np.float32), extratags=[*place, pixel_is_point])
    bench.run("upsample", "map.tif", "-o", "out.tif", "--factor", 4)
    with tifffile.TiffFile(bench.folder / "out.tif") as file:
        keys, height = file.geotiff_metadata, file.asarray()[200, 200]
    column = 200 + 0.5 * (keys["GTRasterTypeGeoKey"] == 1) - keys["ModelTiepoint"][0]
    shift = keys["ModelTiepoint"][3] + column * keys["ModelPixelScale"][0] - (5e5 + 10 * (height - 1000.0))
    yield abs(shift) < 1, f"an upsampled grid of points lies {shift:.1f} m off"


@case
def colours_look_the_same_in_gltf(bench: Bench) -> Verdicts:
    ball = trimesh.creation.icosphere(1)
    ball.visual.vertex_colors = [128, 64, 32, 255]
    ball.export(bench.folder / "ball.ply")
    bench.run("convert", "ball.ply", "-o", "ball.gltf")
    bench.run("convert", "ball.gltf", "-o", "back.ply")
    asset = json.loads((bench.folder / "ball.gltf").read_text())
    primitive = asset["meshes"][0]["primitives"][0]
    accessor = asset["accessors"][primitive["attributes"]["COLOR_0"]]
    view, (kind, most) = (
        asset["bufferViews"][accessor["bufferView"]],
        {5121: ("u1", 255), 5123: ("<u2", 65535), 5126: ("<f4", 1)}[accessor["componentType"]],
    )
    start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
    red = np.frombuffer((bench.folder / asset["buffers"][0]["uri"]).read_bytes(), kind, 1, start)[0] / most
    yield abs(red - 0.216) < 0.005, f"a red of 128 is stored as {red:.3f}; linear is 0.216"
    material = asset["materials"][primitive["material"]] if "material" in primitive else {}
    yield material.get("pbrMetallicRoughness", {}).get("metallicFactor", 1) == 0, "the scan is not metal"
    back = trimesh.load_mesh(bench.folder / "back.ply", process=False).visual.vertex_colors[0, :3].tolist()
    yield back == [128, 64, 32], f"back in PLY it is {back}"
