"""Take the README's images from the demo.

gazehatch demo --no-serve -w demo
python docs/screenshots.py demo
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from gazehatch.app import create_app
from gazehatch.curator.services.accounts import login_path
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.server.running import running

IMAGES = Path(__file__).parent / "images"
WIDTH_PX = 1280


def save(page: Page, name: str, down_to: str) -> None:
    page.wait_for_load_state("networkidle")
    bottom_px = page.eval_on_selector(down_to, "(element) => element.getBoundingClientRect().bottom")
    image = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH_PX, "height": bottom_px + 8})
    Image.open(io.BytesIO(image)).save(IMAGES / f"{name}.webp", quality=85, method=6)


def main(folder: str) -> None:
    workspace = Workspace(folder)
    with running(create_app(workspace)) as base_url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH_PX, "height": 1100}, device_scale_factor=1.5)
        page.goto(base_url + login_path(workspace))
        page.click(".study-link")
        page.wait_for_selector("#geometric a")
        save(page, "overview", down_to=".columns")
        page.click(".study-nav >> text=Queue")
        save(page, "queue", down_to=".session-row:nth-of-type(6)")
        page.locator(".session-row:has(.badge.warn)", has_text="Not following").locator("a").first.click()
        page.wait_for_selector("#player[data-row]")
        for _ in range(3):  # Past the cross-dissolve.
            page.keyboard.press("ArrowRight")
        page.wait_for_timeout(1500)
        save(page, "session", down_to="#player")


if __name__ == "__main__":
    main(sys.argv[1])
