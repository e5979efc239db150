"""USD that Pixar's library writes and judges."""

import io
import json
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image
from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade, UsdUtils, UsdValidation
from support import COMMAND, is_closed, noisy_torus, succeed, torus_cloud, torus_error, torus_normals

POINTS, QUADS = noisy_torus(40, 0.15)
HOLED = QUADS[1:]
NOT_IN_PYTHON = {"studio", "subLayerOffsets", "layerRelocates"}
SCENE = """#usda 1.0
(
    "Scanned on site"
    customLayerData = {
        dictionary "by whom" = {
            string[] names = ["Zoë", 'a "b"\\n']
            int64 serial = 9007199254740993
        }
    }
    defaultPrim = "World"
    metersPerUnit = 0.001
    studio = (1, "x")
    subLayers = [@./lights.usda@ (offset = 2)]
    upAxis = "Z"
)
# The stone is placed twice.
class Xform "Stone" (
    prepend variantSets = "look"
    variants = { string look = "dry" }
)
{
    def Mesh "scan" (prepend apiSchemas = ["MaterialBindingAPI"])
    {
        uniform token orientation = "leftHanded"
        asset userProperties:map = @./maps/stone.png@ (colorSpace = "sRGB")
        int[] creaseIndices = [100, 101, 102]
        int[] creaseLengths = [3]
        float[] creaseSharpnesses = [4]
        def GeomSubset "east" { uniform token elementType = "face"; }
    }
    variantSet "look" = {
        "dry" { over "scan" { float[] primvars:wet (interpolation = "vertex"); }
        }
        "wet" (doc = "After rain") { over "scan" { float[] primvars:wet (interpolation = "vertex"); }
        }
    }
}
def Xform "World" (kind = "assembly")
{
    reorder nameChildren = ["second", "first"]
    def "first" (instanceable = true; references = </Stone>)
    {
        float3 xformOp:rotateZXY = (10, 20, 30)
        float3 xformOp:scale = (2, -2, 2)
        quath xformOp:orient = (0.5, 0.5, -0.5, 0.5)
        double3 xformOp:translate:pivot = (1, 0, 0.1)
        uniform token[] xformOpOrder = [
            "xformOp:translate:pivot", "xformOp:orient", "xformOp:rotateZXY", "xformOp:scale",
            "!invert!xformOp:translate:pivot",
        ]
    }
    def PointInstancer "second"
    {
        rel prototypes = <stone>
        int[] protoIndices = [0, 0, 0]
        int64[] invisibleIds = [1]
        point3f[] positions = [(30, 0, 0), (40, 0, 0), (50, 0, 0)]
        quatf[] orientationsf = [(1, 0, 0, 0), (1, 0, 0, 0), (0.6, 0.8, 0, 0)]
        def "stone" (inherits = </Stone>) {}
    }
    def Mesh "flag"
    {
        point3f[] points.timeSamples = { 1: [(0, 0, 0), (1, 0, 0), (0, 1, 0)], 2: None }
        custom timecode cue = 1.5
        custom matrix2d[] shear = [( (1, 2), (3, 4) )]
        custom half[] levels = [1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 0.5]
    }
}
"""


def ramp(points):
    return (points[..., :2] + 3) / 6


def make_scene(folder, suffix):
    (folder / "maps").mkdir(parents=True)
    Image.new("L", (4, 4), 99).save(folder / "maps/stone.png")
    (folder / "lights.usda").write_text("#usda 1.0\n")
    layer = Sdf.Layer.CreateAnonymous(".usda")
    assert layer.ImportFromString(SCENE)
    names, faces = Sdf.ValueTypeNames, HOLED[:, ::-1]
    for name, kind, values, interpolation in [
        ("points", names.Point3fArray, POINTS, None),
        ("extent", names.Float3Array, np.array([POINTS.min(0), POINTS.max(0)]), None),
        ("faceVertexCounts", names.IntArray, np.full(len(faces), 4), None),
        ("faceVertexIndices", names.IntArray, faces.ravel(), None),
        ("normals", names.Normal3fArray, torus_normals(POINTS), "vertex"),
        ("primvars:st", names.TexCoord2fArray, ramp(POINTS), "faceVarying"),
        ("primvars:st:indices", names.IntArray, faces.ravel(), None),
        ("primvars:side", names.IntArray, 7 * (POINTS[:, 1] > 0), "vertex"),
        ("primvars:north", names.FloatArray, POINTS[faces, 1].mean(1).round(), "uniform"),
    ]:
        attribute = Sdf.AttributeSpec(layer.GetPrimAtPath("/Stone/scan"), name, kind)
        attribute.default = kind.type.pythonClass.FromNumpy(values)
        if interpolation:
            attribute.SetInfo("interpolation", interpolation)
    east = Sdf.AttributeSpec(layer.GetPrimAtPath("/Stone/scan/east"), "indices", names.IntArray)
    east.default = np.flatnonzero(POINTS[faces, 0].mean(1) > 0).tolist()
    for look, axis in ("dry", 0), ("wet", 1):
        layer.GetAttributeAtPath(f"/Stone{{look={look}}}scan.primvars:wet").default = POINTS[:, axis].tolist()
    layer.Export(str(path := folder / f"scene{suffix.replace('z', 'c')}"))
    if suffix == ".usdz":
        assert UsdUtils.CreateNewUsdzPackage(str(path), str(path.with_suffix(suffix)))
    return path.with_suffix(suffix)


def fields(path):
    """All that a layer holds."""
    layer, found = Sdf.Layer.OpenAsAnonymous(str(path)), {}

    def add(where):
        if spec := layer.GetObjectAtPath(where):
            keys = set(spec.ListInfoKeys()) - NOT_IN_PYTHON
            found.update({(str(where), key): repr(spec.GetInfo(key)) for key in keys})

    layer.Traverse("/", add)
    return found


def text(path):
    layer = Sdf.Layer.OpenAsAnonymous(str(path))
    return layer.ExportToString()


def changed(before, after):
    before, after = fields(before), fields(after)
    return {key[0].rpartition(".")[2] for key in before | after if before.get(key) != after.get(key)}


def complaints(stage):
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    # usd-core comes without the definitions of the standard shaders.
    context = UsdValidation.ValidationContext([it for it in validators if "Sdr" not in it.GetMetadata().name])
    return [error.GetMessage() for error in context.Validate(stage)]


def scanmend(operation, source, target, *flags):
    target.parent.mkdir(exist_ok=True)
    return json.loads(succeed(COMMAND, operation, source, "-o", target, "--json", *flags).stdout)["notes"]


@pytest.mark.parametrize("suffix", [".usda", ".usdc", ".usdz"])
def test_denoising_changes_only_points_normals_and_extent(tmp_path, suffix):
    source = make_scene(tmp_path, suffix)
    (note,) = scanmend("denoise", source, result := tmp_path / f"result{suffix}")
    assert "animated" in note and "other layers" in note
    assert changed(source, result) == {"points", "normals", "extent"}
    stage = Usd.Stage.Open(str(result))
    mesh = UsdGeom.Mesh(stage.GetPrimAtPath("/World/first/scan"))
    points = np.array(mesh.GetPointsAttr().Get())
    assert mesh.GetPrim().IsInstanceProxy() and torus_error(points) < 0.7 * torus_error(POINTS)
    assert np.array_equal(mesh.GetExtentAttr().Get(), [points.min(0), points.max(0)])
    assert (np.array(mesh.GetNormalsAttr().Get()) * torus_normals(points)).sum(1).mean() > 0.98


@pytest.mark.parametrize("suffixes", [".usda .usdc", ".usdc .usda", ".usdz .usda"])
def test_text_and_binary_hold_the_same(tmp_path, suffixes):
    given, wanted = suffixes.split()
    source = make_scene(tmp_path, given)
    assert scanmend("convert", source, result := tmp_path / f"result{wanted}") == []
    assert text(result) == text(source)


@pytest.mark.parametrize("suffix", [".usda", ".usdc"])
def test_primvars_subsets_and_creases_follow_new_faces(tmp_path, suffix):
    source, filled, fine = make_scene(tmp_path / "in", suffix), tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    scanmend("fill", source, filled, "--group", "patch")
    scanmend("upsample", filled, fine, "--factor", 2)
    stage = Usd.Stage.Open(str(fine))
    mesh = UsdGeom.Mesh(stage.GetPrimAtPath("/World/second/stone/scan"))
    points, corners = np.array(mesh.GetPointsAttr().Get()), np.array(mesh.GetFaceVertexIndicesAttr().Get())
    faces = np.split(corners, np.cumsum(mesh.GetFaceVertexCountsAttr().Get())[:-1])
    centres = np.array([points[face].mean(0) for face in faces])
    assert is_closed(faces) and len(points) > 3 * len(POINTS) and len(mesh.GetNormalsAttr().Get()) == len(points)
    assert sum(np.linalg.det(points[face[:3]]) for face in faces) < 0, "it is still left-handed"

    def primvar(name):
        return np.array(UsdGeom.PrimvarsAPI(mesh).GetPrimvar(name).ComputeFlattened())

    assert UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").IsIndexed()
    is_old = np.linalg.norm(points[corners] - POINTS[QUADS[0]].mean(0), axis=1) > 0.5
    assert np.abs(primvar("st") - ramp(points)[corners])[is_old].max() < 0.03
    assert set(primvar("side")) == {0, 7} and (primvar("side")[points[:, 1] > 0.5] == 7).all()
    assert np.abs(primvar("north") - centres[:, 1]).max() < 0.9
    east, patch = (np.array(mesh.GetPrim().GetChild(name).GetAttribute("indices").Get()) for name in ("east", "patch"))
    assert set(east) == set(np.flatnonzero(centres[:, 0] > 0))
    assert np.linalg.norm(centres[patch] - POINTS[QUADS[0]].mean(0), axis=1).max() < 0.4
    assert list(mesh.GetCreaseLengthsAttr().Get()) == [2] * 4 and list(mesh.GetCreaseSharpnessesAttr().Get()) == [4] * 4
    assert {100, 101, 102} < set(mesh.GetCreaseIndicesAttr().Get())
    for look, axis in ("dry", 0), ("wet", 1):
        stage.GetPrimAtPath("/World/second/stone").GetVariantSet("look").SetVariantSelection(look)
        assert np.abs(primvar("wet") - points[:, axis]).max() < 0.15
    assert mesh.GetPrim().GetAttribute("userProperties:map").Get().resolvedPath == str(tmp_path / "maps/stone.png")
    assert len(stage.GetLayerStack(False)) == 2


def test_a_conversion_places_every_instance_as_usd_does(tmp_path):
    stage = Usd.Stage.Open(str(source := make_scene(tmp_path, ".usdc")))
    first = UsdGeom.Xformable(stage.GetPrimAtPath("/World/first")).ComputeLocalToWorldTransform(0)
    copies = UsdGeom.PointInstancer(stage.GetPrimAtPath("/World/second")).ComputeInstanceTransformsAtTime(0, 0)
    expected = np.vstack([POINTS @ np.array(it)[:3, :3] + np.array(it)[3, :3] for it in (first, *copies)])
    scanmend("convert", source, tmp_path / "a.ply")
    assert np.abs(trimesh.load_mesh(tmp_path / "a.ply", process=False).vertices - expected).max() < 1e-5
    scanmend("convert", source, tmp_path / "a.glb")
    upright = trimesh.load_mesh(tmp_path / "a.glb")
    assert np.allclose(upright.bounds[1], (expected[:, [0, 2, 1]] * [0.001, 0.001, -0.001]).max(0))
    assert upright.volume > 0


def test_what_we_cannot_decode_stays_in_its_own_encoding(tmp_path):
    layer = Sdf.Layer.FindOrOpen(str(source := make_scene(tmp_path, ".usdc")))
    layer.relocates = [("/World/first/scan/east", "/World/first/scan/west")]
    layer.Save()
    scanmend("denoise", source, result := tmp_path / "result.usdc")
    assert changed(source, result) == {"points", "normals", "extent"}
    assert Sdf.Layer.OpenAsAnonymous(str(result)).relocates == layer.relocates
    assert scanmend("convert", source, tmp_path / "a.usda") == ["left out between text and binary USD: layerRelocates"]


@pytest.mark.parametrize("suffix", [".usda", ".usd", ".usdz"])
def test_a_new_file_passes_usds_own_checks(tmp_path, suffix):
    look = trimesh.visual.TextureVisuals(uv=ramp(POINTS), image=Image.new("RGB", (4, 4), "red"))
    trimesh.Trimesh(POINTS, QUADS[:, :3], visual=look, process=False).export(source := tmp_path / "2 stones.obj")
    scanmend("convert", source, result := tmp_path / f"out/a{suffix}", "--up", "z", "--unit", "cm")
    stage = Usd.Stage.Open(str(result))
    assert complaints(stage) == []
    (mesh,) = (UsdGeom.Mesh(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh))
    up, expected = ("Y", POINTS[:, [0, 2, 1]] * [1, 1, -1]) if suffix == ".usdz" else ("Z", POINTS)
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == (up, 0.01)
    assert np.allclose(mesh.GetPointsAttr().Get(), expected, atol=1e-6)
    assert suffix != ".usdz" or zipfile.ZipFile(result).namelist() == ["scene.usdc", "textures/0.png"]


def test_points_lose_their_strays_and_gain_normals(tmp_path):
    cloud, stage = torus_cloud(strays=5), Usd.Stage.CreateNew(str(source := tmp_path / "a.usda"))
    points = UsdGeom.Points.Define(stage, "/cloud")
    points.CreatePointsAttr([Gf.Vec3f(*point) for point in cloud])
    points.CreateIdsAttr(list(range(len(cloud))))
    stage.Save()
    scanmend("denoise", source, result := tmp_path / "b.usda", "--normals", "--remove-outliers")
    stage = Usd.Stage.Open(str(result))
    points = UsdGeom.Points(stage.GetPrimAtPath("/cloud"))
    found, ids = np.array(points.GetPointsAttr().Get()), np.array(points.GetIdsAttr().Get())
    assert ids.min() >= 5 and np.abs(found - cloud[ids]).max() < 0.2
    assert np.abs((np.array(points.GetNormalsAttr().Get()) * torus_normals(found)).sum(1)).mean() > 0.98


def test_a_batch_takes_usd_and_leaves_its_grey_texture_alone(tmp_path):
    for suffix in ".usda", ".usdc":
        make_scene(tmp_path / "in" / suffix[1:], suffix).with_name("lights.usda").unlink()
    succeed(COMMAND, "batch", "denoise", tmp_path / "in", "-o", tmp_path / "out")
    for name in "usda", "usdc":
        assert changed(*(tmp_path / side / name / f"scene.{name}" for side in ("in", "out"))) >= {"points"}
        assert len({(tmp_path / side / name / "maps/stone.png").read_bytes() for side in ("in", "out")}) == 1


@pytest.mark.parametrize(("given", "wanted"), [(".usdz", ".usdz"), (".usda", ".usda"), (".usdc", ".usdz")])
def test_a_filled_hole_is_painted(tmp_path, given, wanted):
    look = trimesh.visual.TextureVisuals(uv=ramp(POINTS), image=Image.new("RGB", (64, 64), (200, 40, 90)))
    faces = HOLED[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    trimesh.Trimesh(POINTS, faces, visual=look, process=False).export(tmp_path / "a.obj")
    scanmend("convert", tmp_path / "a.obj", source := tmp_path / f"a{given}")
    scanmend("fill", source, result := tmp_path / f"out/b{wanted}")
    stage = Usd.Stage.Open(str(result))
    assert complaints(stage) == []
    (mesh,) = (prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh))
    rest, subset = UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets()
    assert list(rest.GetIndicesAttr().Get()) == list(range(len(faces)))
    uvs = np.array(UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").ComputeFlattened()).reshape(-1, 3, 2)
    assert list(subset.GetIndicesAttr().Get()) == list(range(len(faces), len(uvs)))
    assert np.allclose(uvs[: len(faces)], ramp(POINTS)[faces], atol=1e-6)
    surface = UsdShade.MaterialBindingAPI(subset).ComputeBoundMaterial()[0].ComputeSurfaceSource()[0]
    file = UsdShade.Shader(surface.GetInput("diffuseColor").GetConnectedSource()[0]).GetInput("file").Get()
    name = file.path.removeprefix("./")
    image = np.array(
        Image.open(io.BytesIO(((zipfile.Path(result) if wanted == ".usdz" else result.parent) / name).read_bytes()))
    )
    u, v = uvs[len(faces) :].mean(axis=1).T
    texels = image[((1 - v) * image.shape[0]).astype(int), (u * image.shape[1]).astype(int), :3]
    assert "filled" in name and np.abs(texels - np.array([200, 40, 90])).max() <= 2
