"""Derives the simulated cases from the published truths in DATA/corpus, and lists every case in cases.json.

It takes the files that are there, so a corpus may be partial. It replaces no input.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from . import scanners
from .arguments import parser_for
from .formats import Floats, Mesh, read, read_mesh, write_ply
from .measures import diagonal, face_normals, faces_per_edge, sample
from .peers import meshlab
from .scanners import Random
from .single_views import striped, surveyed

# A suite, a case's name, the command's words, and what makes the input from the truth.
Derived = tuple[str, str, list[str], Callable[[Any, Random], Any]]
# A scanned shape's surface covers this many squares of a voxel's width.
VOXEL_FACES = 35_000
# Each input with the name of its truth, the published shape that it shows, and what makes the two from that.
SINGLE_VIEWS: dict[str, tuple[str, str, Callable[[Mesh, Random], tuple[Mesh, Mesh]]]] = {
    "scanner/stripes_bunny_hi": ("stripes_bunny_hi", "bunny_hi", striped),
    "scanner/stripes_joint": ("stripes_joint", "joint", striped),
    "scenes/room": ("scenes_room", "fertility", partial(surveyed, rings=220, columns=500)),
    "scenes/room_rings": ("scenes_room_rings", "fertility", partial(surveyed, rings=60, columns=2000)),
    "scenes/yard": ("scenes_yard", "fertility", partial(surveyed, rings=320, columns=720, is_yard=True)),
}


def cloud(truth: Mesh, rng: Random, count: int, noise: float, strays: float = 0) -> Mesh:
    """`noise` is in percent of the diagonal, and `strays` is a share of the points."""
    points = sample(truth, count, seed=1) + rng.normal(size=(count, 3)) * noise / 100 * diagonal(truth)
    points[: int(strays * count)] = rng.uniform(points.min(axis=0), points.max(axis=0), (int(strays * count), 3))
    return Mesh(points)


def holed(truth: Mesh, rng: Random) -> Mesh:
    """Eight holes, three to six edges in radius along the surface, that leave no vertex pinched."""
    faces, size = truth.faces, len(truth.points)
    ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    lengths = np.linalg.norm(truth.points[ends[0]] - truth.points[ends[1]], axis=1)
    reach = dijkstra(coo_array((lengths, ends), (size, size)), indices=rng.choice(size, 8)) / lengths.mean()
    is_kept = ~(reach < rng.uniform(3, 6, (8, 1))).any(axis=0)[faces].any(axis=1)
    while True:
        sides = np.sort(faces[is_kept][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        rims = np.unique(sides, axis=0)[faces_per_edge(faces[is_kept]) == 1]
        is_pinched = np.bincount(rims.ravel(), minlength=len(truth.points)) > 2
        if not is_pinched.any():
            used, corners = np.unique(faces[is_kept], return_inverse=True)
            return Mesh(truth.points[used], corners.reshape(-1, 3))
        is_kept &= ~is_pinched[faces].any(axis=1)


def coarse(truth: Mesh, _: Random) -> Mesh:
    options = {"targetfacenum": len(truth.faces) // 16, "preservetopology": True, "preservenormal": True}
    return meshlab(truth, ("meshing_decimation_quadric_edge_collapse", options))


def scanned(scanner: Callable[[Mesh, Random], Mesh], truth: Mesh, rng: Random) -> Mesh:
    middle = (truth.points.max(axis=0) + truth.points.min(axis=0)) / 2
    voxel = np.sqrt(face_normals(truth)[1].sum() / VOXEL_FACES)
    scan = scanner(Mesh((truth.points - middle) / voxel, truth.faces), rng)
    return Mesh(scan.points * voxel + middle, scan.faces)


def by_fusion(truth: Mesh, rng: Random) -> Mesh:
    return scanners.exported(scanners.fused(truth, rng), rng)


def segmented(slices: int, truth: Mesh, _: Random) -> Mesh:
    return scanners.mask_surface(truth, slices)


def with_white_noise(truth: Floats, rng: Random) -> Floats:
    return truth + rng.normal(0, 64, truth.shape)


def with_stripes_and_holes(truth: Floats, rng: Random) -> Floats:
    y, x = np.indices(truth.shape)
    image = truth + 30 * np.sin(1.3 * y) + rng.normal(0, 30, truth.shape)
    for row, column, radius in rng.uniform((0, 0, 2), (*truth.shape, 7), (60, 3)):
        image[np.hypot(y - row, x - column) < radius] = 0
    return image


def derived_from(name: str) -> Iterator[Derived]:
    if name in ("block", "child", "fertility", "trim-star"):
        yield "upsample", name, ["upsample", "--factor", "4"], coarse
        yield "holes", name, ["fill"], holed
        for noise in 0.2, 0.5:
            yield "points", f"{name}_{noise}", ["denoise"], partial(cloud, count=30_000, noise=noise)
        for ending, strays in ("", 0.0), ("_outliers", 0.05):
            yield "reconstruct", name + ending, ["reconstruct"], partial(cloud, count=60_000, noise=0.2, strays=strays)
    if name in ("block", "child", "fertility"):
        yield "fused", f"{name}_volume", ["denoise"], partial(scanned, by_fusion)
        yield "fused", f"{name}_poisson", ["denoise"], partial(scanned, scanners.photogrammetry)
    if name in ("bunny_hi", "joint"):
        for slices in 1, 3:
            yield "voxels", f"{name}_{slices}", ["denoise"], partial(scanned, partial(segmented, slices))
    if name in ("art_half", "books_half"):
        yield "depth", name.replace("half", "white"), ["restore"], with_white_noise
        yield "depth", name.replace("half", "stripes_holes"), ["restore"], with_stripes_and_holes


def published(corpus: Path) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each case's suite, input and truth, and the command's words."""
    for path in sorted(corpus.glob("*/*.p[ln][yg]")):
        suite, name, given = path.parent.name, path.stem, f"{path.parent.name}/{path.name}"
        if suite in ("mesh", "rough", "scanner", "real"):
            truth = {"mesh": name[:-3], "real": f"real_{name}"}.get(suite, name)
            yield suite, given, f"truth/{truth}.ply", ["denoise"]
        if name == "kinect_Pyramid" and suite == "scanner":
            yield "real", given, f"truth/{name}.ply", ["denoise"]
        if suite == "holes" and name in ("ankylosaurus", "fandisk", "igea"):
            yield suite, given, f"truth/{name}.ply", ["fill"]
        if suite == "scenes":
            yield suite, given, f"truth/scenes_{name}.ply", ["reconstruct"]
        if suite == "depth-upsample":
            yield suite, given, f"truth/{name[:-3]}.png", ["upsample", "--factor", name[-1]]
        if suite == "truth" and name in ("bunny_hi", "carter100K", "child", "joint"):
            yield "simplify", given, given, ["simplify", "--faces", str(len(read_mesh(path).faces) // 20)]


def save(path: Path, scan: Mesh | Floats) -> None:
    path.parent.mkdir(exist_ok=True)
    if isinstance(scan, Mesh):
        write_ply(path, scan)
    else:
        Image.fromarray(scan.round().clip(0, 65535).astype(np.uint16)).save(path)


def main(corpus: Path) -> None:
    for whole in corpus / "truth/art.png", corpus / "truth/books.png":
        half = whole.with_stem(f"{whole.stem}_half")
        if whole.exists() and not half.exists():
            save(half, 16 * np.asarray(read(whole), np.float64)[::2, ::2])
    for given, (truth, shown, scan) in SINGLE_VIEWS.items():
        if (corpus / f"truth/{shown}.ply").exists() and not (corpus / f"{given}.ply").exists():
            pair = scan(read_mesh(corpus / f"truth/{shown}.ply"), np.random.default_rng(list(given.encode())))
            for name, mesh in zip((given, f"truth/{truth}"), pair, strict=True):
                save(corpus / f"{name}.ply", mesh)
    found = [case for case in published(corpus) if (corpus / case[2]).exists()]
    for path in sorted(corpus.glob("truth/*")):
        for suite, name, words, derive in derived_from(path.stem):
            given, truth = f"{suite}/{name}{path.suffix}", f"truth/{path.name}"
            if not (corpus / given).exists():
                save(corpus / given, derive(read(path), np.random.default_rng(list(name.encode()))))
                print(given, flush=True)
            found.append((suite, given, truth, words))
            found += [("clean", each, each, ["denoise"]) for each in (truth, given) if suite == "upsample"]
    cases = []
    for suite, given, truth, words in found:
        name = Path(given).stem + ("_lowpoly" if suite == "clean" and given.startswith("upsample") else "")
        output = ".pfm" if given.endswith(".png") else ".ply"
        cases.append({"suite": suite, "name": name, "input": given, "truth": truth, "args": words, "output": output})
    (corpus / "cases.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
    print(f"{len(cases)} cases")


if __name__ == "__main__":
    main(parser_for(__doc__).parse_args().data / "corpus")
