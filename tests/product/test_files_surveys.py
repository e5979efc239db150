"""LAS, E57 and tables mean what their specifications and their exporters say."""

import datetime
import json
import struct

import laspy
import numpy as np
import pye57
import pytest
from plyfile import PlyData
from pye57 import libe57
from support import COMMAND, run, succeed

RNG = np.random.default_rng(0)
SHEET = np.column_stack([*np.indices((12, 12)).reshape(2, -1), np.zeros(144)]) + RNG.normal(0, 0.1, (144, 3))
WGS84 = 'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],UNIT["degree",0.0174533]]'


def scanmend(verb, source, name, *flags):
    succeed(COMMAND, verb, source, "-o", source.parent / name, *flags)
    return source.parent / name


def vertices(source):
    return PlyData.read(scanmend("convert", source, "converted.ply"))["vertex"]


def places(rows):
    return np.column_stack([rows[axis] for axis in "xyz"])


def cloud(points=SHEET, layout=6, records=(), extra=(), scale=1e-4):
    header = laspy.LasHeader(version="1.4" if layout >= 6 else "1.2", point_format=layout)
    header.scales, header.offsets = [scale, scale, 1e-4], np.round(points[0])
    header.add_extra_dims(list(extra))
    header.vlrs.extend(records)
    data = laspy.LasData(header)
    data.xyz = points
    return data


def text_record(text):
    return laspy.VLR("LASF_Projection", 2112, "", text.encode() + b"\0")


def write_e57(path, fields, projection=""):
    """`fields` has each one's values, with the range for whole numbers."""
    file = libe57.ImageFile(str(path), "w")
    file.extensionsAdd("", libe57.E57_V1_0_URI)
    file.extensionsAdd("lab", "urn:lab")
    root, prototype, scan = file.root(), libe57.StructureNode(file), libe57.StructureNode(file)
    for name, text in (
        ("formatName", "ASTM E57 3D Imaging Data File"),
        ("guid", "a"),
        ("coordinateMetadata", projection),
    ):
        root.set(name, libe57.StringNode(file, text))
    root.set("versionMajor", libe57.IntegerNode(file, 1))
    root.set("versionMinor", libe57.IntegerNode(file, 0))
    root.set("data3D", scans := libe57.VectorNode(file, True))
    fields = {f"cartesian{axis}": (column, None) for axis, column in zip("XYZ", SHEET.T)} | fields
    for name, (_, limits) in fields.items():
        prototype.set(name, libe57.IntegerNode(file, limits[0], *limits) if limits else libe57.FloatNode(file))
    scan.set("guid", libe57.StringNode(file, "b"))
    scan.set("points", points := libe57.CompressedVectorNode(file, prototype, libe57.VectorNode(file, True)))
    scans.append(scan)
    arrays = {name: np.array(values, float) for name, (values, _) in fields.items()}
    writer = points.writer(buffers(file, arrays))
    writer.write(len(SHEET))
    writer.close()
    file.close()
    return path


def buffers(file, arrays):
    found = libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        found.append(libe57.SourceDestBuffer(file, name, array, len(array), True, True))
    return found


def read_e57(path):
    with pye57.E57(str(path)) as file:
        header = file.get_header(0)
        arrays = {name: np.zeros(header.point_count) for name in header.point_fields}
        reader = header.points.reader(buffers(file.image_file, arrays))
        reader.read()
        reader.close()
    return arrays


@pytest.mark.parametrize(
    "record",
    [
        text_record(WGS84),
        text_record(f'COMPD_CS["both",{WGS84},VERT_CS["height"]]'),
        text_record('GEODCRS["WGS 84", CS[ellipsoidal, 3]]'),
        laspy.VLR("LASF_Projection", 34735, "", struct.pack("<8H", 1, 1, 0, 1, 1024, 0, 1, 2)),
    ],
)
def test_degrees_are_converted_but_not_restored(tmp_path, record):
    points = SHEET * [1e-5, 1e-5, 1] + [11, 48, 500]
    cloud(points, records=[record], scale=1e-7).write(source := tmp_path / "a.las")
    for words in ["denoise", source, "-o", tmp_path / "b.las"], ["compare", source, source]:
        done = run(COMMAND, *words)
        assert done.returncode == 1 and "degrees" in done.stderr
    assert json.loads(succeed(COMMAND, "info", source, "--json").stdout)["noise"] is None
    assert np.allclose(places(vertices(source)), laspy.read(source).xyz, 0, 1e-9)


@pytest.mark.parametrize(("text", "shift"), [(f'PROJCS["site",{WGS84}]', 0), (WGS84, 5e5)])
def test_projected_points_are_not_taken_for_degrees(tmp_path, text, shift):
    cloud(SHEET + shift, records=[text_record(text)]).write(source := tmp_path / "a.las")
    assert len(laspy.read(scanmend("denoise", source, "b.las", "--strength", 0))) == len(SHEET)


@pytest.mark.parametrize("layout", [1, 6])
def test_withheld_points_take_no_part_and_new_ones_are_synthetic(tmp_path, layout):
    is_withheld = np.arange(2 * len(SHEET)) % 2 == 0
    given = cloud(np.repeat(SHEET, 2, axis=0) + np.outer(is_withheld, [0.3, 0.3, 0.8]), layout)
    given.withheld = is_withheld
    given.write(source := tmp_path / "a.las")
    given[~is_withheld].write(alone := tmp_path / "alone.las")
    clean, expected = (laspy.read(scanmend("denoise", path, "b.las", "--normals")) for path in (source, alone))
    assert np.array_equal(clean.xyz[is_withheld], given.xyz[is_withheld])
    assert np.array_equal(clean.xyz[~is_withheld], expected.xyz)
    dense = laspy.read(scanmend("upsample", source, "c.las", "--factor", 2))
    is_new = np.arange(len(dense)) >= len(given)
    assert is_new.sum() == pytest.approx(3 * len(SHEET), rel=0.1)
    assert np.array_equal(dense.synthetic, is_new) and np.sum(dense.withheld) == len(SHEET)
    assert np.array_equal(places(vertices(source)), given.xyz)
    assert np.abs(PlyData.read(scanmend("reconstruct", source, "d.ply"))["vertex"]["z"]).max() < 0.5


def test_missing_values_enter_no_mean(tmp_path):
    is_missing = SHEET[:, 0] > 5.5
    given = cloud(extra=[laspy.ExtraBytesParams("width", "f4", no_data=[-9999])])
    given.width = np.where(is_missing, -9999, 2.5)
    given.write(source := tmp_path / "a.las")
    assert set(laspy.read(scanmend("upsample", source, "b.las")).width) == {-9999, 2.5}
    assert np.array_equal(np.isnan(vertices(source)["width"]), is_missing)

    fields = {f"color{name}": (np.where(is_missing, 0, 200), (0, 255)) for name in ("Red", "Green", "Blue")}
    fields |= {name: (is_missing, (0, 1)) for name in ("isColorInvalid", "isIntensityInvalid")}
    source = write_e57(tmp_path / "a.e57", fields | {"intensity": (np.where(is_missing, 0, 0.5), None)})
    dense = read_e57(scanmend("upsample", source, "b.e57"))
    assert np.array_equal(dense["colorRed"], 200 * (1 - dense["isColorInvalid"]))
    assert np.allclose(dense["intensity"], 0.5 * (1 - dense["isIntensityInvalid"]))
    assert set(PlyData.read(scanmend("upsample", source, "b.ply"))["vertex"]["red"]) == {200, 255}


@pytest.mark.parametrize(("time", "is_standard"), [(3e5, False), (3e8, True)])
def test_a_new_las_has_a_true_header_and_intensities(tmp_path, time, is_standard):
    shares = np.linspace(0, 1, len(SHEET))
    table = np.column_stack([SHEET, shares, shares + time])
    np.savetxt(source := tmp_path / "a.csv", table, delimiter=",", header="x,y,z,intensity,gps_time", comments="")
    result = laspy.read(scanmend("convert", source, "b.las"))
    assert np.abs(result.intensity - shares * 65535).max() <= 0.5
    assert bool(result.header.global_encoding.gps_time_type) == is_standard
    assert abs(result.header.creation_date - datetime.datetime.now(datetime.UTC).date()).days <= 1


def test_only_well_known_text_is_written_as_such(tmp_path):
    def records(projection):
        return laspy.read(scanmend("convert", write_e57(tmp_path / "a.e57", {}, projection), "b.las")).vlrs

    (keys,) = records("EPSG:32633")
    assert {key.id: key.value_offset for key in keys.geo_keys} == {1024: 1, 3072: 32633}
    assert [record.string for record in records(f'PROJCS["site",{WGS84}]')] == [f'PROJCS["site",{WGS84}]']
    assert not records("the north yard")


def test_e57_colours_span_their_declared_range(tmp_path):
    values = np.resize([0, 2048, 4095], len(SHEET))
    source = write_e57(tmp_path / "a.e57", {f"color{name}": (values, (0, 4095)) for name in ("Red", "Green", "Blue")})
    assert vertices(source)["green"][:3].tolist() == [0, 128, 255]


def test_e57_keeps_any_field_that_it_read(tmp_path):
    values = np.arange(len(SHEET)) % 3
    source = write_e57(tmp_path / "a.e57", {"returnIndex": (values, (0, 2)), "lab:echo.width": (values, (0, 9))})
    result = read_e57(scanmend("denoise", source, "b.e57", "--normals"))
    assert np.array_equal(result["returnIndex"], values) and np.array_equal(result["lab:echo.width"], values)
    assert result["cartesianZ"].std() < SHEET[:, 2].std() and np.abs(result["nor:normalZ"]).min() > 0.8


def test_extra_bytes_may_be_described_by_two_records(tmp_path):
    given = cloud(extra=[laspy.ExtraBytesParams("echo", "u2"), laspy.ExtraBytesParams("group", "u4")])
    given.echo, given.group = np.arange(len(SHEET)), np.arange(len(SHEET)) + 70000
    given.write(source := tmp_path / "a.las")
    data = source.read_bytes()
    head, first = data[375:395] + struct.pack("<H", 192) + data[397:429], data[429:621]
    start = struct.pack("<II", 375 + 2 * (54 + 192), 2)
    source.write_bytes(data[:96] + start + data[104:375] + head + first + head + data[621:])
    assert np.array_equal(vertices(source)["group"], given.group)
    result = laspy.read(scanmend("denoise", source, "b.las", "--normals"))
    assert np.array_equal(result.group, given.group) and np.abs(result.NormalZ).min() > 0.8


def test_a_las_may_declare_a_record_too_many(tmp_path):
    cloud(records=[laspy.VLR("survey", 7, "", b"wall")]).write(source := tmp_path / "a.las")
    data = source.read_bytes()
    source.write_bytes(data[:100] + struct.pack("<I", 2) + data[104:])
    result = laspy.read(scanmend("convert", source, "b.laz"))
    assert len(result.vlrs) == 1 and np.allclose(result.xyz, SHEET, 0, 1e-4)


def test_a_laz_without_chunks_is_read(tmp_path):
    cloud(layout=1).write(source := tmp_path / "a.laz")
    data = bytearray(source.read_bytes())
    (start,), packing = struct.unpack_from("<I", data, 96), 227 + 54
    data[packing], data[packing + 12 : packing + 16] = 1, bytes(4)
    source.write_bytes(data[:start] + data[start + 8 :])
    assert np.allclose(places(vertices(source)), SHEET, 0, 1e-4)


ROWS = np.arange(len(SHEET))


@pytest.mark.parametrize(
    ("before", "names"),
    [
        ([1.7e9 + ROWS / 8], ""),
        ([ROWS / 1000], ""),
        ([ROWS // 12, ROWS % 12], ""),
        ([ROWS % 16], ""),
        ([ROWS, ROWS / 7], ""),
        (RNG.random((2, len(SHEET))), "gain,angle,first,second,third"),
    ],
)
def test_a_table_is_refused_if_x_may_be_another_column(tmp_path, before, names):
    table, source = np.column_stack([*before, SHEET]), tmp_path / "a.csv"
    np.savetxt(source, table, "%.14g", ",", header=names, comments="")
    done = run(COMMAND, "convert", source, "-o", tmp_path / "b.ply")
    assert done.returncode == 1 and "x, y and z" in done.stderr and len(done.stderr.splitlines()) == 1
    np.savetxt(source, table, "%.14g", ",", header="other," * len(before) + "x,y,z", comments="")
    assert np.allclose(places(vertices(source)), SHEET)


GRID = np.column_stack([ROWS // 12, ROWS % 12, SHEET[:, 2]])


@pytest.mark.parametrize(
    ("points", "before", "after", "names"),
    [
        (
            SHEET,
            [ROWS % 9, ROWS % 16, ROWS],
            [],
            "intensity,laser_id,azimuth,Points_m_XYZ:0,Points_m_XYZ:1,Points_m_XYZ:2",
        ),
        (SHEET, [], [ROWS / 200], "px,py,pz,gain"),
        (SHEET, [], [ROWS / 200], ""),
        (GRID, [], [ROWS * 0 + 0.6, ROWS * 0 + 0.64, ROWS * 0 + 0.48], ""),
        (GRID / 4, [], [ROWS / 200], ""),
    ],
)
def test_a_table_whose_position_is_clear_is_read(tmp_path, points, before, after, names):
    np.savetxt(
        source := tmp_path / "a.csv", np.column_stack([*before, points, *after]), "%.9g", ",", header=names, comments=""
    )
    assert np.allclose(places(vertices(source)), points)


def test_points_that_are_nan_do_not_count_towards_the_factor(tmp_path):
    np.savetxt(source := tmp_path / "a.xyz", np.vstack([SHEET, np.full((5 * len(SHEET), 3), np.nan)]))
    dense = np.loadtxt(scanmend("upsample", source, "b.xyz", "--factor", 2))
    assert np.isfinite(dense).all(axis=1).sum() == pytest.approx(4 * len(SHEET), rel=0.05)
