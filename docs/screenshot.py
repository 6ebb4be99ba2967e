#!/usr/bin/env python3
"""Makes screenshot.png, the picture in the README: the overview of an example capture, as build/ridgeline shows it."""

import argparse
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
FLAGS = ["--disable-lcd-text", "--disable-background-networking", "--disable-component-update"]
LARGEST_BYTES = 150_000


def photograph(url: str) -> bytes:
    """Down to the end of the card of steps, so that no card is cut."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 1200}, color_scheme="light")
        page.goto(url)
        page.wait_for_selector("body[data-ready] .findings")
        last = page.locator(".card", has=page.locator(".chart")).bounding_box()
        assert last
        return page.screenshot(clip={"x": 0, "y": 0, "width": 1280, "height": last["y"] + last["height"] + 12})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", nargs="?", type=Path, default=DOCS.parent / "examples/jax-cpu")
    command: list[Path | str] = [DOCS.parent / "build/ridgeline", "serve", parser.parse_args().capture, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            picture = photograph(server.stdout.readline().strip())
        finally:
            server.terminate()
    if len(picture) > LARGEST_BYTES:
        raise SystemExit(f"The picture has {len(picture):,} bytes, and may have {LARGEST_BYTES:,}.")
    (DOCS / "screenshot.png").write_bytes(picture)


if __name__ == "__main__":
    main()
