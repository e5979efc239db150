"""Gives added faces copies of their materials, with new images that are painted from their surroundings."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

import scanmend

from .attributes import read, read_attribute, write_attribute

SUFFIX = "_filled"
# What a map is for: the type of the node and the socket that it leads to.
Role = tuple[str, str]
COLOUR = ("", "")
# Their maps hold only for the UVs that they were baked on.
RELIEF = ("NORMAL_MAP", "BUMP", "DISPLACEMENT", "VECTOR_DISPLACEMENT")


def lies_on(node: Any, uv_name: str) -> bool:
    """Whether an Image Texture node takes the rendered UVs as they are."""
    links = node.inputs["Vector"].links
    if not links:
        return True
    source = links[0].from_node
    return links[0].from_socket.name == "UV" and getattr(source, "uv_map", "") in ("", uv_name)


def maps_of(material: Any, uv_name: str) -> dict[Role, list[Any]]:
    """The Image Texture nodes in use. Those of the first colour image have the role `COLOUR`."""
    maps: dict[Role, list[Any]] = {}
    for node in material.node_tree.nodes if material and material.node_tree else ():
        links = [link for output in node.outputs for link in output.links]
        if node.type == "TEX_IMAGE" and node.image and links and node.projection == "FLAT" and lies_on(node, uv_name):
            maps.setdefault((links[0].to_node.type, links[0].to_socket.identifier), []).append(node)
    roles = [role for role, nodes in maps.items() if role[0] not in RELIEF and nodes[0].image.source != "TILED"]
    if not roles:
        return {}
    first = min(roles, key=lambda role: (role[1] != "Base Color", maps[role][0].image.colorspace_settings.is_data))
    return {COLOUR if role == first else role: nodes for role, nodes in maps.items()}


def read_pixels(image: Any) -> NDArray[Any] | None:
    """None if its file is missing. The square root of floats keeps their dark tones in 8 bits."""
    columns, rows = image.size
    if not columns * rows or image.channels != 4:
        return None
    pixels = np.empty(rows * columns * 4, np.float32)
    image.pixels.foreach_get(pixels)
    np.clip(pixels, 0, 1, out=pixels)
    if image.is_float:
        np.sqrt(pixels, out=pixels)
    pixels *= 255
    return np.asarray(np.rint(pixels, out=pixels).astype(np.uint8).reshape(rows, columns, 4)[::-1])


def new_image(name: str, pixels: NDArray[Any], like: Any) -> Any:
    """Packed, so that it is saved with the scene."""
    rows, columns = pixels.shape[:2]
    image: Any = bpy.data.images.new(name, columns, rows, alpha=True, float_buffer=like.is_float)
    if like.colorspace_settings.is_data or not like.is_float:
        image.colorspace_settings.name = like.colorspace_settings.name
    image.pixels.foreach_set((pixels[::-1].astype(np.float32).ravel() / 255) ** (2 if like.is_float else 1))
    image.pack()
    return image


class Painter:
    """Paints when it is made, from the mesh as it was. `write` then takes the rebuilt one."""

    def __init__(self, thing: Any, job: scanmend.Job) -> None:
        mesh, self.painting = thing.data, None
        layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
        if layer is None or not thing.material_slots or not len(added := job.output("added_faces")):
            return
        self.uv_name = layer.name
        slots = read(mesh.polygons, "material_index", np.int32).clip(0, len(thing.material_slots) - 1)
        near = set(slots[job.output("source_faces")[added]].tolist())
        maps = [
            maps_of(slot.material if k in near else None, layer.name) for k, slot in enumerate(thing.material_slots)
        ]
        self.like = {role: nodes[0].image for each in maps for role, nodes in each.items() if role[0] not in RELIEF}
        if roles := sorted(self.like):
            images = [[read_pixels(each[role][0].image) if role in each else None for each in maps] for role in roles]
            self.painting = scanmend.paint(job, read_attribute(mesh, layer.name, "FLOAT2"), slots, *images)

    def write(self, thing: Any) -> None:
        if self.painting is None:
            return
        mesh, faces = thing.data, self.painting.faces
        images = {
            role: new_image(f"{self.like[role].name}{SUFFIX}", pixels, self.like[role])
            for role, pixels in zip(sorted(self.like), self.painting.images)
        }
        slots = read(mesh.polygons, "material_index", np.int32)
        sources = slots[faces].clip(0, len(thing.material_slots) - 1)
        for source in np.unique(sources).tolist():
            slots[faces[sources == source]] = len(mesh.materials)
            mesh.materials.append(self.copy_of(thing.material_slots[source].material, images))
        mesh.polygons.foreach_set("material_index", slots)
        uvs = read_attribute(mesh, self.uv_name, "FLOAT2")
        uvs[read(mesh.polygons, "loop_start", np.int32)[faces, None] + np.arange(3)] = self.painting.uvs
        write_attribute(mesh, self.uv_name, "FLOAT2", "CORNER", uvs)

    def copy_of(self, material: Any, images: dict[Role, Any]) -> Any:
        copy = material.copy()
        copy.name = f"{material.name}{SUFFIX}"
        for role, nodes in maps_of(copy, self.uv_name).items():
            for node in nodes:
                if role in images:
                    node.image = images[role]
                else:
                    copy.node_tree.nodes.remove(node)
        return copy
