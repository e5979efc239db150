"""The runs that tests/fixtures/dictionaries-1 has results of. Its files come from the first release's command."""

import numpy as np
from depth_support import noisy, read_pfm, room, write_pfm
from support import ROOT, noisy_torus, obj_points, punched_torus, succeed, write_obj

FOLDER = ROOT / "tests/fixtures/dictionaries-1"
# Each dictionary's operation and input.
USES = {
    "fast": (["denoise"], noisy_torus(48)),
    "meshes": (["denoise"], noisy_torus(48)),
    "clouds": (["denoise"], (noisy_torus(48)[0], [])),
    "holes": (["fill"], punched_torus()),
    "upsampling": (["upsample"], noisy_torus(20, sigma=0)),
    "patches": (["denoise", "--method", "local"], noisy_torus(48)),
    "depth": (["denoise"], noisy(room(32), 4)),
}


def result(command, name, folder):
    words, given = USES[name]
    is_image = isinstance(given, np.ndarray)
    source = write_pfm(folder / "in.pfm", given) if is_image else write_obj(folder / "in.obj", *given)
    target = source.with_stem("out")
    succeed(command, *words, source, "-o", target, "--dictionary", FOLDER / f"{name}.safetensors")
    return read_pfm(target) if is_image else obj_points(target)
