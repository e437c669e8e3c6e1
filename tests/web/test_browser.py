import os
import shutil
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import panokit
from panokit.sphere.projections import panorama_positions
from panokit.sphere.rotations import rotation_matrix

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH, or in $CHROMIUM")
BAD = "<img src=x onerror=alert(1)>.jpg"


@pytest.fixture
def page(tmp_path, panoramas):
    """The real command, on a level picture, a bad one, and one with a wrong and doubtful estimate."""
    folder = tmp_path / "in"
    panokit.write(folder / "a.jpg", panoramas["city"][::4, ::4])
    panokit.write(folder / "z.png", panokit.rotate(panoramas["room"], pitch=22, roll=-31))
    (folder / BAD).write_bytes(b"")
    (tmp_path / "tilts.csv").write_text("file,status,pitch,roll,uncertainty\nin/z.png,unsure,20,-30.8,30\n")
    command = [sys.executable, "-m", "panokit", "serve", "in", "--port", "0", "--from", "tilts.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                options = ["--disable-quic", "--disable-background-networking", "--enable-unsafe-swiftshader"]
                browser = playwright.chromium.launch(executable_path=CHROMIUM, args=options)
                page = browser.new_page(viewport={"width": 900, "height": 520})
                expect.set_options(timeout=30_000)
                page.goto(server.stdout.readline())
                yield page
                assert page.page_errors() == []
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def mismatch(screen, panorama, yaw, pitch, roll):
    """Between the middle of the viewer, which is 100° wide, and that view of a panorama."""
    height, width = screen.shape[:2]
    rows, cols = np.mgrid[60 : height - 70, :width] + 0.5
    rays = np.dstack([cols - width / 2, 0 * cols + width / 2 / np.tan(np.radians(50)), height / 2 - rows])
    places = panorama_positions(rays @ rotation_matrix(yaw, pitch, roll).T, *panorama.shape[1::-1])
    view = cv2.remap(panorama, *(each.astype(np.float32) for each in places), cv2.INTER_LINEAR)
    return np.abs(view - screen[60:-70].astype(float)).mean()


def test_correct_a_picture_and_export_what_the_viewer_shows(page, tmp_path, panoramas):
    expect(page.locator(".card .name").first).to_have_text("z.png")
    expect(page.locator(".card", has_text=BAD)).to_contain_text("The file is empty")
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
    page.fill("#pitch", "-2,5")
    page.keyboard.press("Enter")
    expect(page.locator("#pitch")).to_have_value("-2.50")
    for key in "r", "Shift+ArrowUp", "Shift+ArrowUp", "ArrowLeft", "ArrowLeft", "g", "d", "d", "d", "w":
        page.keyboard.press(key)
    expect(page.locator("#pitch")).to_have_value("22.00")
    expect(page.locator("#roll")).to_have_value("-31.00")
    screen = cv2.imdecode(np.frombuffer(page.locator("#stage").screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB)

    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("a.jpg")
    page.keyboard.press("k")
    expect(page.locator("#notice")).to_contain_text("The file is empty")
    page.keyboard.press("Enter")  # passes over it
    expect(page.locator("#name")).to_have_text("a.jpg")
    page.click("#export-all")
    page.click("#confirm .primary")
    expect(page.locator(".toast")).to_contain_text("Exported 2 pictures")

    page.set_input_files("#files", tmp_path / "in/a.jpg")
    expect(page.locator("#name")).to_have_text("uploads/a.jpg")
    expect(page.locator("#export-one")).to_be_enabled()
    page.keyboard.press("0")
    page.keyboard.press("e")
    expect(page.locator(".card", has_text="uploads/a.jpg")).to_contain_text("exported")

    exported = panokit.read(tmp_path / "in/panokit-export/z.png").pixels
    assert np.abs(exported - panoramas["room"].astype(float)).mean() < 3
    looking = np.array([45, 10, 0])
    agreed = mismatch(screen, exported, *looking)
    assert agreed < 3
    for miss in 0.2 * np.vstack([np.eye(3), -np.eye(3)]):
        assert agreed < mismatch(screen, exported, *looking + miss)
