"""report.html, in headless Chromium."""

import shutil

import pytest
from library import make_library, rows
from playwright.sync_api import sync_playwright
from support import COMMAND, SAMPLE, run

MARKUP = "<img src=x onerror=\"document.title='ran'\"><!--<script>&amp;{{report}}.ply"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, folder):
    """Runs a batch on `folder` and opens its report offline."""
    assert run(COMMAND, "batch", "denoise", folder / "in", "-o", folder / "out").returncode == 3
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
    (tmp_path / "in/<b>.fbx").touch()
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
        assert [float(cell) for cell in column(page, 6)[:-3]] == pytest.approx(
            [row["noise"] for row in expected], rel=6e-3
        )
    page.get_by_text("2 passed over").click()
    page.wait_for_selector("li")
    assert page.locator("li span").all_text_contents() == ["<b>.fbx", "notes.txt"] and page.locator("b").count() == 0
    page.get_by_label("Filter").fill("SHELF 2")
    assert sorted(column(page, 2)) == ["shelf 2/scan2.obj", "shelf 2/scan5.obj"]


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
