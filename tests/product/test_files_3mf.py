"""3MF that the consortium's library writes and judges."""

import re
import zipfile

import lib3mf
import numpy as np
import trimesh
from PIL import Image
from support import COMMAND, noisy_torus, succeed, torus_error

POINTS, QUADS = noisy_torus(40, 0.15)
TRIANGLES = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
WRAPPER = lib3mf.get_wrapper()


def ramp(points):
    return (points[..., :2] + 3) / 6


def moved(x, mirror=1):
    transform = WRAPPER.GetTranslationTransform(x, 0, 0)
    transform.Fields[0][0] = mirror
    return transform


def make_model(path):
    """A holed torus in inches with graded colours, placed twice by components, once as its mirror image."""
    model, faces = WRAPPER.CreateModel(), np.delete(TRIANGLES, [200, 201], axis=0).tolist()
    model.SetUnit(lib3mf.ModelUnit.Inch)
    mesh, colours, pair = model.AddMeshObject(), model.AddColorGroup(), model.AddComponentsObject()
    mesh.SetName("Ring & stone")
    mesh.SetGeometry([lib3mf.Position((*it,)) for it in POINTS], [lib3mf.Triangle((*it,)) for it in faces])
    ids = [colours.AddColor(WRAPPER.FloatRGBAToColor(red, green, 0, 1)) for red, green in ramp(POINTS)]
    group = colours.GetUniqueResourceID()
    mesh.SetObjectLevelProperty(group, ids[0])
    mesh.SetAllTriangleProperties([lib3mf.TriangleProperties(group, (*(ids[at] for at in it),)) for it in faces])
    pair.AddComponent(mesh, moved(0, -1))
    pair.AddComponent(mesh, moved(10))
    model.AddBuildItem(pair, moved(5))
    model.QueryWriter("3mf").WriteToFile(str(path))
    return path


def load(path):
    model = WRAPPER.CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(True)
    reader.ReadFromFile(str(path))
    meshes = model.GetMeshObjects()
    assert reader.GetWarningCount() == 0 and meshes.Count() == 1 and meshes.MoveNext()
    mesh = meshes.GetCurrentMeshObject()
    points = np.array([vertex.Coordinates[:] for vertex in mesh.GetVertices()])
    return model, mesh, points, np.array([triangle.Indices[:] for triangle in mesh.GetTriangleIndices()])


def corner_values(mesh, value):
    return np.array([[value(it.ResourceID, at) for at in it.PropertyIDs] for it in mesh.GetAllTriangleProperties()])


def scanmend(operation, source, name, *flags):
    succeed(COMMAND, operation, source, "-o", source.parent / name, *flags)
    return source.parent / name


def test_denoising_changes_only_coordinates(tmp_path):
    result = scanmend("denoise", source := make_model(tmp_path / "a.3mf"), "b.3mf")
    before, after = (
        {name: re.sub(rb' [xyz]="[^"]*"', b"", package.read(name)) for name in package.namelist()}
        for package in map(zipfile.ZipFile, (source, result))
    )
    assert before == after and torus_error(load(result)[2]) < 0.7 * torus_error(POINTS)


def test_units_components_and_colours_follow_new_faces(tmp_path):
    filled = scanmend("fill", make_model(tmp_path / "a.3mf"), "b.3mf")
    model, mesh, points, faces = load(scanmend("upsample", filled, "c.3mf", "--factor", 2))
    assert mesh.IsManifoldAndOriented() and len(points) > 3 * len(POINTS) and mesh.GetName() == "Ring & stone"
    assert model.GetUnit() == lib3mf.ModelUnit.Inch and model.GetComponentsObjects().Count() == 1
    group = model.GetColorGroupByID(mesh.GetTriangleProperties(0).ResourceID)
    colours = corner_values(mesh, lambda _, at: WRAPPER.ColorToFloatRGBA(group.GetColor(at))[:2])
    assert np.abs(colours - ramp(points)[faces]).max() < 0.03
    scene = trimesh.load_mesh(scanmend("convert", filled, "d.glb"))
    assert np.allclose(scene.bounds / 0.0254, [[2.2, -0.8, -2.8], [17.8, 0.8, 2.8]], atol=0.2)
    assert np.isclose(scene.volume / 0.0254**3, 2 * 2 * np.pi**2 * 2 * 0.8**2, rtol=0.1)


def test_a_new_file_is_closed_upright_in_millimetres_and_textured(tmp_path):
    look = trimesh.visual.TextureVisuals(uv=ramp(POINTS)[TRIANGLES.ravel()], image=Image.new("RGB", (4, 4), "red"))
    loose = trimesh.Trimesh(POINTS[TRIANGLES.ravel()], np.arange(TRIANGLES.size).reshape(-1, 3), process=False)
    loose.visual = look
    loose.export(source := tmp_path / "a.glb")
    converted = scanmend("convert", source, "b.3mf")
    model, mesh, points, faces = load(scanmend("upsample", converted, "c.3mf", "--factor", 2))
    points = points[:, [0, 2, 1]] * [0.001, 0.001, -0.001]
    assert mesh.IsManifoldAndOriented() and model.GetUnit() == lib3mf.ModelUnit.MilliMeter
    assert torus_error(points) < 1.1 * torus_error(POINTS)
    group = model.GetTexture2DGroupByID(mesh.GetTriangleProperties(0).ResourceID)
    uvs = corner_values(mesh, lambda _, at: (group.GetTex2Coord(at).U, group.GetTex2Coord(at).V))
    assert np.abs(uvs - ramp(points)[faces]).max() < 0.03
    assert bytes(group.GetTexture2D().GetAttachment().WriteToBuffer()).startswith(b"\x89PNG")


def test_a_slicers_volumes_keep_their_triangles(tmp_path):
    settings, half = "Metadata/Slic3r_PE_model.config", len(TRIANGLES) // 2 - 2
    with zipfile.ZipFile(source := make_model(tmp_path / "a.3mf"), "a") as package:
        (number,) = re.findall(r'<object id="(\d+)" name', package.read("3D/3dmodel.model").decode())
        volumes = f'<volume firstid="0" lastid="{half - 1}"/><volume firstid="{half}" lastid="{2 * half + 1}"/>'
        package.writestr(settings, f'<config><object id="{number}">{volumes}</object></config>')
    result = scanmend("fill", source, "b.3mf")
    start, end, first, last = map(int, re.findall(rb'tid="(\d+)"', zipfile.ZipFile(result).read(settings)))
    *_, points, faces = load(result)
    north = points[faces, 1].mean(axis=1) > 0
    assert (start, first, last) == (0, end + 1, len(faces) - 1) and first > half
    assert north[:first].all() and not north[first:].any()
