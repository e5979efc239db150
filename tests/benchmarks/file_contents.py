"""All that a file holds, read independently of the product."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import trimesh
from numpy.typing import NDArray
from PIL import Image
from plyfile import PlyData

from .measures import Invalid, require

Items = dict[str, list[Any]]


class Model(NamedTuple):
    """What a file holds. A depth image's points are its valid pixels: column, row, depth."""

    points: NDArray[np.float64]
    faces: list[list[int]]
    items: Items


def value(word: str) -> float | str:
    try:
        return float(word) + 0.0
    except ValueError:
        return word


def statements(path: Path, items: Items) -> list[list[str]]:
    """The words of each line that has any. Comments go to items."""
    text = re.sub(r"\\\r?\n", " ", path.read_bytes().decode("utf-8-sig", "surrogateescape"))
    parts = [line.partition("#") for line in text.splitlines()]
    items["comments"] += [comment.strip() for _, _, comment in parts if comment.strip("# \t")]
    return [line.split() for line, _, _ in parts if line.strip()]


def read_obj(path: Path, items: Items) -> Model:
    pools: Items = {"v": [], "vt": [], "vn": []}
    state, faces = dict.fromkeys(("o", "g", "usemtl", "s"), ""), []
    for word, *rest in statements(path, items):
        if word in pools:
            pools[word].append([value(w) for w in rest])
        elif word in state:
            state[word] = " ".join(rest)
        elif word == "mtllib":
            items["mtllib"].append(" ".join(rest))
        elif word in ("f", "l", "p"):
            slots = [[(key, int(i)) for key, i in zip(pools, corner.split("/")) if i] for corner in rest]
            corners = [{key: i - 1 if i > 0 else len(pools[key]) + i for key, i in slot} for slot in slots]
            if word != "f":
                items["lines"].append([word, *(c["v"] for c in corners)])
                continue
            faces.append([c["v"] for c in corners])
            items["groups"].append(list(state.values()))
            items["uvs"].append([pools["vt"][c["vt"]] for c in corners if "vt" in c])
            items["normals"] += [pools["vn"][c["vn"]] for c in corners if "vn" in c]
    for library in (path.with_name(Path(name).name) for name in items["mtllib"]):
        rows = statements(library, defaultdict(list)) if library.is_file() else []
        items["materials"] += [[value(w) for w in row] for row in rows]
    items["columns"] = [row[3:] for row in pools["v"]]
    return Model(np.array([row[:3] for row in pools["v"]], float), faces, items)


def unstrip(indices: list[int]) -> list[list[int]]:
    """The triangles of strips that -1 separates."""
    faces, start = [], 0
    for k, index in enumerate(indices):
        start = k + 1 if index < 0 else start
        if k - start >= 2 and len(set(face := indices[k - 2 : k + 1])) == 3:
            faces.append(face[::-1] if (k - start) % 2 else face)
    return faces


def read_ply(path: Path, items: Items) -> Model:
    head, body = re.split(rb"end_header[ \t]*\r?\n", path.read_bytes(), maxsplit=1)
    lines = [line.split() for line in head.splitlines() if line.strip()]
    notes = [line for line in lines if line[0] in (b"comment", b"obj_info")]
    items["comments"] = [b" ".join(line).decode("utf-8", "surrogateescape") for line in notes]
    header = b"".join(b" ".join(line) + b"\n" for line in lines if line not in notes) + b"end_header\n"
    if b"format ascii" in header:
        body = b"".join(line + b"\n" for line in body.splitlines() if line.strip())
    for element in PlyData.read(io.BytesIO(header + body), mmap=False):
        for column in element.properties:
            items[f"{element.name}.{column.name}"] = [(cell + 0).tolist() for cell in element[column.name]]
            items["types"].append(f"{element.name}.{column.name} {column.val_dtype}")
    items["normals"] = list(zip(*(items.pop(f"vertex.n{axis}", []) for axis in "xyz")))
    faces = items["face.vertex_indices"] + items["face.vertex_index"]
    faces += [face for strip in items["tristrips.vertex_indices"] for face in unstrip(strip)]
    return Model(np.array([items.pop(f"vertex.{axis}") for axis in "xyz"], float).T, faces, items)


def read_stl(path: Path, items: Items) -> Model:
    data = path.read_bytes()
    corners: list[Any] = []
    if re.match(rb"\s*solid[^\n\0]*\n\s*(facet|endsolid)", data, re.I):
        for word, *rest in statements(path, items):
            items["solids"] += [(len(corners) // 3, " ".join(rest))] if word.lower() == "solid" else []
            corners += [rest] if word.lower() == "vertex" else []
    else:
        layout = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
        rows = np.frombuffer(data, layout, int.from_bytes(data[80:84], "little"), 84)
        corners = rows["corners"].reshape(-1, 3).tolist()
        items |= {"header": [data[:80].rstrip(b"\0 ")], "attributes": rows["attribute"].tolist()}
    return Model(np.array(corners, float), np.arange(len(corners)).reshape(-1, 3).tolist(), items)


def read_off(path: Path, items: Items) -> Model:
    first, *rows = statements(path, items)
    counts = " ".join(first).partition("OFF")[2].split() or rows.pop(0)
    vertices, faces = rows[: int(counts[0])], rows[int(counts[0]) :][: int(counts[1])]
    items["columns"] = [[value(w) for w in row[3:]] for row in vertices]
    items["face_columns"] = [[value(w) for w in row[int(row[0]) + 1 :]] for row in faces]
    corners = [[int(w) for w in row[1 : int(row[0]) + 1]] for row in faces]
    return Model(np.array([row[:3] for row in vertices], float), corners, items)


def read_table(path: Path, items: Items) -> Model:
    lines = [line.strip() for line in path.read_text("utf-8-sig", "surrogateescape").splitlines() if line.strip()]
    separator, axes, points = next((mark for mark in ";," if mark in lines[-1]), None), [0, 1, 2], []
    items["separators"] = [separator, "," in lines[-1]]
    for line in lines:
        cells = [value(cell.replace(",", ".").strip()) for cell in line.split(separator)]
        if len(cells) >= 3 and all(isinstance(cells[k], float) for k in axes):
            points.append([cells[k] for k in axes])
            items["columns"].append([cell for k, cell in enumerate(cells) if k not in axes])
            continue
        items["comments"].append(line)
        if {*"xyz"} <= {*(names := [str(cell).strip('/"').lower() for cell in cells])}:
            axes = [names.index(axis) for axis in "xyz"]
    return Model(np.array(points, float), [], items)


def read_gltf(path: Path, items: Items) -> Model:
    scene, points, faces = trimesh.load_scene(path, process=False), np.zeros((0, 3)), []
    for node in sorted(scene.graph.nodes_geometry):
        matrix, name = scene.graph[node]
        mesh, look = scene.geometry[name], scene.geometry[name].visual
        faces += (mesh.faces + len(points)).tolist()
        points = np.vstack([points, trimesh.transform_points(mesh.vertices, matrix)])
        items["nodes"].append([node, (matrix.round(6) + 0).tolist()])
        items["colours"] += look.vertex_colors.tolist() if look.kind == "vertex" else []
        if look.kind == "texture":
            items["uvs"] += look.uv.tolist()
            items["materials"].append([look.material.name, np.asarray(look.material.baseColorTexture).tolist()])
    return Model(points, faces, items)


def read_depth(path: Path, items: Items) -> Model:
    with Image.open(path) as image:
        items["pixels"], depth = [image.mode, *image.size], np.asarray(image, float)
    valid = np.isfinite(depth) & (depth != 0)
    items["holes"] = depth[~valid].tolist()
    return Model(np.column_stack([*np.nonzero(valid)[::-1], depth[valid]]), [], items)


READERS = {".obj": read_obj, ".ply": read_ply, ".stl": read_stl, ".off": read_off, ".glb": read_gltf}
READERS |= {".gltf": read_gltf, ".xyz": read_table, ".pts": read_table, ".csv": read_table}


def read(path: Path) -> Model:
    try:
        model = READERS.get(path.suffix.lower(), read_depth)(path, defaultdict(list))
    except Exception as fault:  # whatever an independent reader makes of a bad file
        raise Invalid(f"{path.name} is unreadable: {fault!a}"[:200]) from fault
    require(len(model.points) and np.isfinite(model.points).all(), f"{path.name} has no points, NaN or infinity")
    require(all(0 <= k < len(model.points) for face in model.faces for k in face), f"{path.name} has a bad index")
    return model
