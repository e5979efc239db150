"""Depth images as cameras give them."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from .common import Bench, Verdicts, case, kept, rms


@case
def ribs_are_not_stripes(bench: Bench) -> Verdicts:
    (y, x), period = np.indices((240, 240)), bench.rng.uniform(8, 14)
    wave = np.sin(2 * np.pi * x / period)
    for name, relief, noise in (
        ("ribs on most of a wall", 10 * wave * (y < 170), 1),
        ("a corrugated sheet", 30 * wave, 1),
        ("clean blinds", 30.0 * (y % 6 < 3), 0),
    ):
        result = bench.on_depth(2000 + relief + noise * bench.rng.normal(size=x.shape), "denoise") - 2000
        yield (
            kept(result, relief) > 0.95 and rms(result - relief) <= noise + 0.01,
            f"{name}: {kept(result, relief):.0%} kept, error {rms(result - relief):.2f}",
        )


@case
def flying_pixels_land(bench: Bench) -> Verdicts:
    radius = np.hypot(*(np.indices((240, 320)) - np.array([120, 160])[:, None, None]))
    for band in (1, 3):
        depth = (
            1000
            + 600 * np.clip((radius - bench.rng.uniform(50, 70)) / band + 0.5, 0, 1)
            + 3 * bench.rng.normal(size=radius.shape)
        )
        before, after = ((np.abs(image - 1300) < 200).sum() for image in (depth, bench.on_depth(depth, "restore")))
        yield after < 0.05 * before, f"{after} of {before} are left in a band of {band} pixels"


@case
def a_stereo_camera_s_floor_is_flat(bench: Bench) -> Verdicts:
    floor = 1000 / (1 + (np.indices((240, 320))[0] - 120) / 460)
    for blur, limit in ((1, 0.3), (2, 0.4), (4, 0.6)):
        waves = ndimage.gaussian_filter(bench.rng.normal(size=floor.shape), blur)
        depth = np.round(25_300 / (np.round(32 * (25_300 / floor + 0.1 * waves / waves.std())) / 32))
        left = rms(bench.on_depth(depth, "restore") - floor) / rms(depth - floor)
        yield left < limit, f"{left:.0%} is left of noise that is blurred over {blur} pixels"
