"""Elevation models keep their heights, their holes and their place."""

import numpy as np
import pytest
import tifffile
import zstandard
from PIL import Image
from support import COMMAND, succeed

Y, X = np.indices((24, 40))
HEIGHTS = 200 + 3 * X + Y + np.random.default_rng(0).integers(0, 3, X.shape)
LAKE = np.hypot(X - 20, Y - 12) < 3


def no_data(text):
    return [(42113, "s", 0, text)]


def scanmend(verb, source, *flags):
    succeed(COMMAND, verb, source, "-o", source.with_stem("result"), *flags)
    return source.with_stem("result")


def known(source):
    """The heights that were read, with 0 for a hole."""
    succeed(COMMAND, "convert", source, "-o", target := source.with_suffix(".pfm"))
    return np.nan_to_num(np.asarray(Image.open(target)))


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_tile_that_is_left_out_has_no_data(tmp_path, compression):
    heights = HEIGHTS[:16, :32].astype(np.int16)
    options = {"shape": heights.shape, "dtype": np.int16, "tile": (16, 16), "compression": compression}
    tifffile.imwrite(source := tmp_path / "a.tif", iter([heights[:, :16], None]), extratags=no_data("-500"), **options)
    result = tifffile.imread(scanmend("denoise", source))
    assert (result[:, 16:] == -500).all() and np.abs(result - heights)[:, :16].max() < 4


@pytest.mark.parametrize(
    ("value", "declared", "is_hole"),
    [
        (0, "-9999", False),
        (0, "nan", False),
        (0, None, True),
        (-9999, None, True),
        (-32768, None, True),
        (np.finfo(np.float32).min, "-3.40282e+38", True),
    ],
)
def test_only_holes_are_filled(tmp_path, value, declared, is_hole):
    heights = np.where(LAKE, value, HEIGHTS).astype(np.float32)
    tifffile.imwrite(source := tmp_path / "a.tif", heights, extratags=no_data(declared) if declared else [])
    result = tifffile.imread(scanmend("fill", source))
    assert np.abs(result - (HEIGHTS if is_hole else heights)).max() < 8


@pytest.mark.parametrize("is_point", [False, True])
@pytest.mark.parametrize(
    ("flags", "is_matrix"), [([], False), (["--align-corners"], False), (["--align-corners"], True)]
)
def test_an_upsampled_map_stays_in_its_place(tmp_path, is_point, flags, is_matrix):
    tags = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5000, 9000, 0))]
    matrix = [(34264, "d", 16, (30, 0, 0, 5000, 0, -30, 0, 9000, 0, 0, 0, 0, 0, 0, 0, 1))]
    keys, half = (34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, 1 + is_point)), 0 if is_point else 0.5

    def height(east, north):
        return 0.1 * east - 0.2 * north + 2000

    heights = height(5000 + 30 * (X + half), 9000 - 30 * (Y + half))[:12, :12].astype(np.float32)
    tifffile.imwrite(source := tmp_path / "a.tif", heights, extratags=[keys, *(matrix if is_matrix else tags)])
    with tifffile.TiffFile(scanmend("upsample", source, "--factor", 4, *flags)) as file:
        found, fine = file.geotiff_metadata, file.asarray()
    if is_matrix:
        east, north, *_ = np.dot(found["ModelTransformation"], [24 + half, 24 + half, 0, 1])
    else:
        steps = np.multiply(found["ModelPixelScale"][:2], [1, -1])
        east, north = found["ModelTiepoint"][3:5] + (24 + half - np.array(found["ModelTiepoint"][:2])) * steps
    assert fine[24, 24] == pytest.approx(height(east, north), abs=0.1)


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
def test_a_mask_marks_the_holes(tmp_path, kind):
    heights = np.where(X < 2, 0, HEIGHTS).astype(kind)
    with tifffile.TiffWriter(source := tmp_path / "a.tif") as file:
        file.write(heights, metadata=None)
        file.write(~LAKE, subfiletype=4, photometric="mask", tile=(16, 16), metadata=None)
        file.write(heights[::2, ::2], subfiletype=1, metadata=None)
    with tifffile.TiffFile(scanmend("denoise", source)) as file:
        marker, result = float(file.pages[0].tags[42113].value), file.asarray()
    assert np.array_equal(np.isclose(result, marker, equal_nan=True), LAKE)


@pytest.mark.parametrize("options", [{"rowsperstrip": 5}, {"tile": (16, 16), "byteorder": ">"}])
@pytest.mark.parametrize("layout", ["planar", "interleaved", "alpha"])
def test_channels_may_be_stored_in_any_way(tmp_path, layout, options):
    heights = np.where(LAKE, 0, HEIGHTS).astype(np.uint16)
    data, how = {
        "planar": (np.stack([heights] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
        "interleaved": (np.dstack([heights] * 3), {"photometric": "rgb"}),
        "alpha": (np.dstack([HEIGHTS, ~LAKE * 65535]), {"photometric": "minisblack", "extrasamples": ["unassalpha"]}),
    }[layout]
    tifffile.imwrite(
        source := tmp_path / "a.tif", data.astype(np.uint16), compression="zlib", predictor=2, **how, **options
    )
    assert np.array_equal(known(source), heights)


@pytest.mark.parametrize(("compression", "predictor"), [("tiff_lzw", 1), ("tiff_lzw", 3), ("packbits", 1)])
def test_what_libtiff_packs_is_read(tmp_path, compression, predictor):
    heights = np.where(LAKE, 0, HEIGHTS / 7).astype(np.float32)
    Image.fromarray(heights).save(source := tmp_path / "a.tif", compression=compression, tiffinfo={317: predictor})
    assert np.array_equal(known(source), heights)


@pytest.mark.parametrize("kind", [np.int16, np.float16, np.float64])
def test_zstd_is_read(tmp_path, kind):
    strips = (zstandard.compress(strip.astype(kind).tobytes()) for strip in np.split(HEIGHTS, 2))
    tifffile.imwrite(
        source := tmp_path / "a.tif", strips, shape=X.shape, dtype=kind, rowsperstrip=12, compression="zlib"
    )
    with tifffile.TiffFile(source, mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(50000)
    assert np.array_equal(known(source), HEIGHTS)


def test_a_recipe_that_upsamples_twice_keeps_the_place(tmp_path):
    tags = [(33550, "d", 3, (32, 32, 0)), (33922, "d", 6, (0, 0, 0, 5000, 9000, 0))]
    (scans := tmp_path / "scans").mkdir()
    tifffile.imwrite(scans / "a.tif", HEIGHTS[:8, :8].astype(np.float32), extratags=tags)
    (recipe := tmp_path / "a.toml").write_text(
        2 * '[[step]]\noperation = "upsample"\nfactor = 2\nalign_corners = true\n'
    )
    succeed(COMMAND, "batch", scans, "--recipe", recipe, "-o", tmp_path / "done")
    with tifffile.TiffFile(tmp_path / "done/a.tif") as file:
        # The first pixel's centre is 16 m from the old corner, and 4 m from the new one.
        assert file.pages[0].tags[33922].value[3:5] == (5012, 8988)
