"""The packaged SOP, cooked against the double."""

import json
import re
import sys
from unittest.mock import Mock, patch
from xml.etree import ElementTree

import hou
import numpy as np
import pytest
from scans import CLOCKWISE, POINTS, QUADS, scan, values
from support import ROOT, SAMPLE, by_the_command, faulty_torus, noisy_torus, torus_error, torus_normals


def moved(node):
    return (values(node) != POINTS).any(axis=1)


def test_it_gives_the_command_s_positions_and_keeps_other_attributes(cook, tmp_path):
    geometry = scan(Cd=np.abs(POINTS), id=np.arange(len(POINTS)))
    geometry._attribs["vertex"]["uv"] = hou.Attrib(POINTS[CLOCKWISE.ravel()])
    node = cook(geometry, denoise_strength=1.5)
    assert np.allclose(values(node), by_the_command(tmp_path, POINTS, QUADS, "--strength", 1.5), rtol=0, atol=1e-12)
    for owner, attribs in geometry._attribs.items():
        assert node.geometry()._attribs[owner].keys() == attribs.keys()
        assert all((values(node, name, owner) == attribs[name]._values).all() for name in attribs.keys() - {"P"})
    assert node._messages[0].startswith("found noise") and not node._warnings and hou._progress[-1] == 1


def test_survey_coordinates_keep_64_bits(cook):
    assert torus_error(values(cook(scan(POINTS + 5e6))) - 5e6) < 0.3 * torus_error(POINTS)


def test_other_primitives_pass_through_with_their_points(cook):
    geometry = scan()
    others = [("Poly", False, [0, 1, 2]), ("PackedGeometry", False, [500]), ("NURBCurve", True, [7, 8, 9])]
    geometry._prims[40:40] = others
    node = cook(geometry)
    assert np.flatnonzero(~moved(node)).tolist() == [0, 1, 2, 7, 8, 9, 500]
    assert node.geometry()._prims == geometry._prims and "passed through" in node._warnings[0]
    geometry._prims = [("Poly", False, list(range(len(POINTS))))]
    assert not moved(node := cook(geometry)).any() and "nothing changed" in node._warnings[-1]


def test_groups_and_the_mask_choose_what_moves(cook):
    geometry = scan(rough=POINTS[:, 0])
    geometry._groups = {"point": {"top": np.flatnonzero(POINTS[:, 2] > 0)}, "prim": {"few": [3, 900]}}
    assert (moved(cook(geometry, group="top")) == (POINTS[:, 2] > 0)).all()
    assert set(np.flatnonzero(moved(cook(geometry, group="few", grouptype="prims")))) == set(QUADS[[3, 900]].ravel())
    weights = POINTS[:, :1].clip(0, 1) * (POINTS[:, 2:] > 0)
    masked, free = (values(cook(geometry, **parms)) - POINTS for parms in ({"mask": "rough", "group": "top"}, {}))
    assert np.allclose(masked, free * weights, atol=1e-7)


def test_normals_are_refreshed_on_their_own_side_and_hard_edges_stay_hard(cook):
    rough = torus_normals(POINTS) + np.random.default_rng(0).normal(size=POINTS.shape) * 0.2
    a, b, c, d = POINTS[QUADS.T]
    flat = np.cross(c - a, d - b)
    geometry = scan(N=-rough)
    geometry._attribs["vertex"]["N"], geometry._attribs["prim"]["N"] = (
        hou.Attrib(flat.repeat(4, axis=0)),
        hou.Attrib(flat),
    )
    node = cook(geometry)

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    assert np.median((unit(values(node, "N")) * torus_normals(POINTS)).sum(axis=1)) < -0.998
    a, b, c, d = values(node)[QUADS.T]
    assert np.allclose(unit(values(node, "N", "prim")), unit(np.cross(c - a, d - b)))
    assert np.allclose(values(node, "N", "vertex"), values(node, "N", "prim").repeat(4, axis=0))
    assert (values(cook(geometry, denoise_strength=0.0), "N") == -rough).all()


@pytest.mark.parametrize(
    ("parms", "words"),
    [
        ({"group": "absent"}, "not a group of points"),
        ({"mask": "P"}, "one float"),
        ({"noise_attribute": "P"}, "choose another name"),
        ({"displacement_attribute": "two words"}, "cannot be the name"),
        ({"mask": "holes"}, "NaN"),
        ({"denoise_strength": 50.0}, "from 0 to 10"),
        ({"denoise_dictionary": str(SAMPLE)}, "not a usable dictionary"),
        ({"operation": "polish"}, "no operation called"),
        ({"operation": "learn"}, "Choose the Output"),
        ({"operation": "fill", "fill_group": "two words"}, "group takes a name"),
        ({"settings_version": 3}, "newer scanmend"),
    ],
)
def test_a_bad_setting_is_an_error_on_the_node(cook, parms, words):
    with pytest.raises(hou.NodeError, match=words):
        cook(scan(holes=np.full(len(POINTS), np.nan)), **parms)


def test_a_learned_dictionary_serves_the_local_method(cook, tmp_path):
    files = {"learn_output": str(tmp_path / "own.safetensors"), "learn_atlas": str(tmp_path / "own.png")}
    assert not moved(cook(scan(), operation="learn", learn_atoms=32, **files)).any()
    assert (tmp_path / "own.png").read_bytes().startswith(b"\x89PNG")
    node = cook(scan(), denoise_method="local", denoise_dictionary=files["learn_output"])
    assert torus_error(values(node)) < 0.6 * torus_error(POINTS)


def test_a_node_of_settings_version_1_keeps_its_meaning(cook, defaults, tmp_path):
    saved = json.loads((ROOT / "tests/fixtures/node-1.json").read_text())
    assert saved.keys() <= defaults.keys() and (saved["denoise_method"], saved["denoise_atoms"]) == ("trained", 32)
    local = by_the_command(tmp_path, POINTS, QUADS, "--method", "local", "--atoms", 32)
    assert np.allclose(values(cook(scan(), **saved)), local, rtol=0, atol=1e-12)
    assert (values(cook(scan(), denoise_method="trained", denoise_atoms=32)) == values(cook(scan()))).all()


def test_a_new_strength_or_mask_takes_the_kept_analysis_and_anything_else_does_not(cook):
    def analysis(node):
        return node.cachedUserData("scanmend_analysis").job

    points, quads = noisy_torus(30)
    geometry = scan(points, quads, rough=points[:, 0])
    node = cook(geometry)
    first = analysis(node)
    for parms in {"denoise_strength": 0.4}, {"mask": "rough"}:
        assert (values(cook(geometry, node, **parms)) == values(cook(geometry, **parms))).all()
        assert analysis(node) is first
    turned = quads.copy()
    turned[0] = np.roll(turned[0], 1)
    for other, parms in (
        (scan(points * 2, quads), {}),
        (scan(points, turned), {}),
        (geometry, {"denoise_surface": "hard"}),
    ):
        node = cook(geometry)
        assert (values(cook(other, node, **parms)) == values(cook(other, **parms))).all()
    assert cook(geometry, node, operation="fill").cachedUserData("scanmend_analysis") is None


def test_it_writes_how_far_points_moved_and_their_noise(cook):
    clean = noisy_torus(sigma=0)[0]
    points = np.where(POINTS[:, :1] > 0, POINTS, clean)
    node = cook(scan(points), displacement_attribute="moved", noise_attribute="noise")
    assert np.allclose(values(node, "moved")[:, 0], np.linalg.norm(values(node) - points, axis=1))
    noise, true = values(node, "noise")[:, 0], np.linalg.norm(POINTS - clean, axis=1)
    assert noise[POINTS[:, 0] > 1].mean() == pytest.approx(np.sqrt((true**2).mean()), rel=0.5)
    assert noise[POINTS[:, 0] < -1].mean() < 0.3 * noise[POINTS[:, 0] > 1].mean()


def test_check_groups_the_faults_and_clean_leaves_the_groups_empty(cook):
    points, quads, edge, spike = faulty_torus()
    geometry = scan(points, quads[:, [0, 3, 2, 1]])
    geometry._prims.insert(0, ("Poly", False, [300, 301]))
    node = cook(geometry, operation="check")
    groups = node.geometry()._groups
    assert (values(node) == points).all() and groups["prim"]["scanmend_debris"] == [len(quads) - 1, len(quads)]
    assert groups["edge"]["scanmend_non_manifold"] == [frozenset(edge)]
    assert set(np.flatnonzero((quads == spike).any(axis=1)) + 1) < set(groups["prim"]["scanmend_self_intersections"])
    rims = points[groups["point"]["scanmend_holes"], 0]
    assert rims.min() < -2.5 and rims.max() > 2.5 and groups["edge"]["scanmend_holes"]

    cleaned = cook(node.geometry(), operation="clean", fault_groups=1, displacement_attribute="moved")
    groups = cleaned.geometry()._groups
    assert sum(map(len, groups.values())) == 6 and not any(any(each.values()) for each in groups.values())
    assert 0 < np.median(values(cleaned, "moved")) < 0.05


def test_each_operation_has_a_tab_menu_entry(asset, defaults):
    tokens = re.search(r'name "operation".*?menu \{(.*?)\}', (asset / "DialogScript").read_text(), re.DOTALL)[1]
    made = {}
    for tool in ElementTree.parse(asset / "Tools.shelf").iter("tool"):
        with patch.dict(sys.modules, soptoolutils=(tools := Mock())):
            exec(tool.find("script").text, {"kwargs": {}})
        made[tools.genericTool.return_value.setParms.call_args.args[0]["operation"]] = tool.get("label")
    assert made == {token: f"Scanmend {label}" for token, label in re.findall(r'"(.*?)" "(.*?)"', tokens)}
    assert {"clean", "check"} < made.keys() and defaults["operation"] == "denoise"


def test_settings_are_hidden_where_they_have_no_effect(asset):
    hidden = dict(
        re.findall(r'name "(\w+)"(?:(?!name ").)*?hidewhen "(.*?)"', (asset / "DialogScript").read_text(), re.DOTALL)
    )
    assert hidden["denoise_strength"] == "{ operation != denoise }"
    assert hidden["denoise_remove_outliers"] == "{ operation != denoise } { has_faces == 1 }"
    assert hidden["denoise_atoms"].endswith("{ has_faces == 1 denoise_method == trained } { has_faces == 0 }")


def test_escape_interrupts_the_cook(cook, monkeypatch):
    monkeypatch.setattr(hou, "_escape_pressed", True)
    with pytest.raises(hou.OperationInterrupted):
        cook(scan())
    assert not moved(hou._current).any()


def test_the_asset_is_whole(asset, defaults):
    for folder in asset, asset.parent:
        first, *rows = (folder / "Sections.list").read_text().splitlines()
        assert first == '""'
        assert {row.split("\t")[0] for row in rows} == {path.name for path in folder.iterdir()} - {"Sections.list"}
    assert set(re.findall(r"#id: (\w+)", (asset / "Help").read_text())) == defaults.keys() - {"settings_version"}
