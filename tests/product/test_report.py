"""report.html, in headless Chromium."""

import csv
import io
import shutil

import numpy as np
import pytest
from library import make_library, rows
from PIL import Image
from playwright.sync_api import sync_playwright
from support import COMMAND, SAMPLE, noisy_torus, punched_torus, run, succeed, torus_normals, write_obj

MARKUP = "<img src=x onerror=\"document.title='ran'\"><!--<script>&amp;{{report}}.ply"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, folder, *flags):
    """Runs a batch on `folder` and opens its report offline."""
    assert run(COMMAND, "batch", "denoise", folder / "in", "-o", folder / "out", *flags).returncode == 3
    page = browser.new_page(offline=True, viewport={"width": 1500, "height": 1500})
    page.goto((folder / "out/report.html").as_uri())
    return page


def column(page, number):
    return page.locator(f"tbody td:nth-child({number})").all_text_contents()


def test_it_shows_names_as_text_with_pictures_and_sorts_and_filters(browser, tmp_path):
    good = make_library(tmp_path / "in")
    # The folder and the file spell a closing script tag.
    (tmp_path / "in/<").mkdir()
    (tmp_path / "in/</script><b>.obj").write_text("broken")
    (tmp_path / "in/<b>.abc").touch()
    (tmp_path / "in" / MARKUP).write_bytes(SAMPLE.read_bytes())
    page, listed = opened(browser, tmp_path), rows(tmp_path / "out")
    assert column(page, 2) == [row["file"] for row in listed] and MARKUP in column(page, 2)
    assert column(page, 3)[:4] == ["failed"] * 3 + ["done"]
    assert page.title() == "scanmend report" and page.locator("b").count() == 0
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth === 288)")
    assert page.locator("img").count() == len(good) + 1

    by_noise = sorted((row for row in listed if row["status"] == "done"), key=lambda row: row["noise"])
    for expected in by_noise[::-1], by_noise:
        page.get_by_role("button", name="Noise found").click()
        assert [float(cell) for cell in column(page, 12)[:-3]] == pytest.approx(
            [row["noise"] for row in expected], rel=6e-3
        )
    page.get_by_text("2 passed over").click()
    page.wait_for_selector("li")
    assert page.locator("li span").all_text_contents() == ["<b>.abc", "notes.txt"] and page.locator("b").count() == 0
    page.get_by_label("Filter").fill("SHELF 2")
    assert sorted(column(page, 2)) == ["shelf 2/scan2.obj", "shelf 2/scan5.obj"]


def test_a_click_opens_large_pictures_that_a_slider_wipes_between(browser, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        write_obj(tmp_path / f"in/{name}.obj", *noisy_torus())
    (tmp_path / "in/broken.obj").write_text("broken")
    page = opened(browser, tmp_path, "--quality", "fast")
    version = succeed(COMMAND, "--version").stdout.strip()
    assert page.locator("#steps").text_content() == f"{version} ran denoise (quality = fast)."
    assert [column(page, number)[1] for number in (5, 6, 7)] == ["4,032", "1", "yes"]

    def seen(figure="#whole"):
        page.evaluate("Promise.all([...document.querySelectorAll('dialog img')].map((image) => image.decode()))")
        return np.asarray(Image.open(io.BytesIO(page.locator(f"{figure} .frame").screenshot())), float)[4:-4, 4:-4, :3]

    def roughness(picture):
        return np.abs(np.diff(picture, axis=0)).mean()

    page.get_by_role("button", name="Enlarge a.obj").click()
    slider = page.get_by_role("slider")
    slider.fill("100")
    before, close_up = seen(), seen("#close-up")
    slider.press("Home")
    after = seen()
    assert len(after) > 500 and roughness(after) < 0.6 * roughness(before)
    assert (close_up.min(axis=2) < 250).mean() > 1.3 * (before.min(axis=2) < 250).mean()
    page.locator("#whole .frame").click()
    wiped, middle = seen(), after.shape[1] // 2
    assert slider.input_value() == "50"
    assert (wiped == before)[:, : middle - 4].all() and (wiped == after)[:, middle + 4 :].all()
    page.get_by_label("Colour what moved").check()
    assert np.ptp(seen()[:, middle + 4 :], axis=2).mean() > 3 * np.ptp(after[:, middle + 4 :], axis=2).mean()
    page.keyboard.press("PageDown")
    assert page.get_by_role("heading", level=2).text_content() == "b.obj"
    page.keyboard.press("Escape")
    assert not page.get_by_role("dialog").is_visible()


def test_flags_follow_real_trouble_and_say_why(tmp_path):
    def flags(name, mesh, *line):
        (tmp_path / name).mkdir()
        write_obj(tmp_path / name / "scan.obj", *mesh)
        succeed(COMMAND, "batch", *line, tmp_path / name, "-o", tmp_path / f"{name}.out")
        (row,) = rows(tmp_path / f"{name}.out")
        with open(tmp_path / f"{name}.out/report.csv", encoding="utf-8-sig", newline="") as file:
            assert next(csv.DictReader(file))["flags"] == row["flags"]
        assert (row["concern"] >= 1) == bool(row["flags"])
        return row["flags"]

    points, quads = noisy_torus()
    points[0] *= 1.5
    assert flags("spike", (points, quads), "denoise") == ""
    assert flags("open", punched_torus(), "fill", "--max-size", 0.1) == "2 holes left open"
    points, quads = noisy_torus(100, 0.01)
    ribbed = points + 0.05 * torus_normals(points) * np.sin(9 * points[:, :1]), quads
    assert "detail may be lost" in flags("melted", ribbed, "denoise", "--strength", 10)
    assert "the volume" in flags("crude", noisy_torus(20, 0), "simplify", "--faces", 24)
    points, quads = noisy_torus(sigma=0)
    pair = np.vstack([points, points / 2 + 9]), np.vstack([quads, quads + len(points)])
    assert "parts were removed: 20% of the scan's surface" in flags("halved", pair, "repair", "--largest")


def test_ten_thousand_rows_sort_whole_but_are_built_as_they_are_scrolled_to(browser, tmp_path):
    (tmp_path / "in").mkdir()
    for k in range(10_000):
        (tmp_path / f"in/{k}.obj").symlink_to("nowhere")
    page = opened(browser, tmp_path)
    assert "10000 files" in page.locator("#summary").text_content() and len(column(page, 2)) == 100
    for _ in range(2):
        page.get_by_role("button", name="File", exact=True).click()
    assert column(page, 2)[:2] == ["9999.obj", "9998.obj"]
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.wait_for_function("document.querySelectorAll('tbody tr').length >= 200")
