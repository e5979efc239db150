"""A setting has its effect, or a note says that it has none."""

import json

import pytest
from depth_support import noisy, room, write_pfm
from support import COMMAND, noisy_torus, succeed, write_obj

POINTS, QUADS = noisy_torus(40)


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "in").mkdir()
    write_obj(tmp_path / "in/mesh.obj", POINTS, QUADS), write_obj(tmp_path / "in/cloud.obj", POINTS, [])
    write_pfm(tmp_path / "in/depth.pfm", noisy(room(32), 4))
    return tmp_path


def outcome(folder, line):
    operation, name, *flags = line.split()
    report = succeed(COMMAND, "--json", operation, f"in/{name}", "-o", name, *flags, cwd=folder).stdout
    return (folder / name).read_bytes(), [note for note in json.loads(report)["notes"] if "no effect" in note]


@pytest.mark.parametrize(
    ("line", "setting", "reason"),
    [
        ("denoise mesh.obj --method trained", "--atoms 64", "on a mesh with the trained method"),
        ("denoise mesh.obj --method local", "--quality best", "on a mesh with the local method"),
        ("denoise mesh.obj", "--remove-outliers", "on a mesh"),
        ("denoise mesh.obj", "--view 0,0,1", "on a mesh with the trained method"),
        ("restore mesh.obj", "--hole-atoms 9", "on a mesh"),
        ("denoise cloud.obj", "--atoms 5", "on a point cloud"),
        ("denoise cloud.obj", "--noise-width 1", "on a point cloud"),
        ("restore cloud.obj", "--max-size 3", "on a point cloud"),
        ("fill mesh.obj", "--method global", "on a mesh"),
        ("upsample mesh.obj --edge-length 0.3", "--factor 3", "beside edge_length"),
        ("denoise depth.pfm", "--surface hard", "on a depth image"),
        ("denoise depth.pfm --method global", "--hole-atoms 9", "when denoise works on a depth image"),
        ("fill depth.pfm --method global", "--atoms 9", "when fill works on a depth image"),
        ("upsample depth.pfm --method trained", "--way project", "on a depth image with the trained method"),
    ],
)
def test_a_setting_without_effect_is_named(scans, line, setting, reason):
    (plain, quiet), (with_it, (note,)) = outcome(scans, line), outcome(scans, f"{line} {setting}")
    assert with_it == plain and not quiet
    assert setting.split()[0][2:].replace("-", "_") in note and note.endswith(reason)


def test_the_side_of_a_mesh_that_is_reconstructed_has_its_effect(scans):
    (plain, _), (flipped, notes) = outcome(scans, "reconstruct mesh.obj"), outcome(scans, "reconstruct mesh.obj --flip")
    assert flipped != plain and not notes


def test_a_published_setting_picks_its_method_only_if_none_is_named(scans):
    assert outcome(scans, "denoise mesh.obj --atoms 30") == outcome(scans, "denoise mesh.obj --atoms 30 --method local")
    assert outcome(scans, "denoise mesh.obj --atoms 30")[0] != outcome(scans, "denoise mesh.obj")[0]


def test_a_batch_of_mixed_inputs_runs_with_a_note_that_is_no_concern(scans):
    succeed(COMMAND, "batch", "denoise", "in", "-o", "out", "--quality", "fast", cwd=scans)
    rows = {row["file"]: row for row in json.loads((scans / "out/report.json").read_text())["rows"]}
    assert {name for name, row in rows.items() if "quality has no effect" in row["notes"]} == {"depth.pfm"}
    assert all(row["status"] == "done" and row["concern"] < 1 for row in rows.values())


def test_python_warns_where_it_returns_no_report(scanmend):
    with pytest.warns(UserWarning, match="remove_outliers has no effect") as caught:
        scanmend.denoise(POINTS, QUADS, remove_outliers=True)
    with pytest.warns(UserWarning, match="quality has no effect"):
        scanmend.denoise_depth(noisy(room(32), 4), quality="best")
    assert caught[0].filename == __file__ and "atoms" in scanmend.fill(POINTS, QUADS, atoms=5).report.notes[0]


def test_the_error_for_a_library_that_will_not_load_names_the_quarantine_only_on_macos(scanmend, monkeypatch, tmp_path):
    for platform in "darwin", "linux":
        monkeypatch.setattr(scanmend._library.sys, "platform", platform)
        with pytest.raises(OSError, match=r"absent\.so") as refusal:
            scanmend._library.load(tmp_path / "absent.so")
        assert (f"xattr -dr com.apple.quarantine {tmp_path}" in str(refusal.value)) == (platform == "darwin")
