"""Geometry for the double."""

import hou
from support import noisy_torus

POINTS, QUADS = noisy_torus()
CLOCKWISE = QUADS[:, [0, 3, 2, 1]]


def scan(points=POINTS, faces=CLOCKWISE, **point_attribs):
    geometry = hou.Geometry()
    geometry._prims = [("Poly", True, list(face)) for face in faces]
    geometry._attribs["point"] = {name: hou.Attrib(values) for name, values in {"P": points, **point_attribs}.items()}
    return geometry


def values(node, name="P", owner="point"):
    return node.geometry()._attribs[owner][name]._values
