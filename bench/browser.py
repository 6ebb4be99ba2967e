#!/usr/bin/env python3
"""Times the timeline in Chromium, for any capture.

First picture: from the start of navigation until every visible tile is drawn, with a new server and a new browser
profile each time. Frames: while W, D, A and S are held, the time between frames, and the page's own work in each.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
FLAGS = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update"]
LATE_FRAME_MS = 25  # a frame and a half at 60 Hz: at least one was missed
# A label, a key and seconds. The pans come after a short zoom, where buckets are still full and tiles are largest.
MOTIONS = [
    ("zoom in", "w", 0.6),
    ("pan right", "d", 2),
    ("pan left", "a", 3),
    ("zoom deep", "w", 1.6),
    ("zoom out", "s", 2.2),
]

PROBE = """
window.probe = { readyMs: null, frames: [], work: [] };
new MutationObserver(() => {
  if (document.body?.hasAttribute('data-ready')) probe.readyMs ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ['data-ready'] });
const request = window.requestAnimationFrame;
window.requestAnimationFrame = (draw) => request((now) => {
  const start = performance.now();
  draw(now);
  probe.frames.push(now);
  probe.work.push(performance.now() - start);
});
"""


@contextmanager
def timeline_url(binary: Path, capture: Path) -> Iterator[str]:
    """The address of the newest session's timeline, on a new server that has loaded nothing."""
    # An index would spare the later trials the load.
    command = [str(binary), "serve", str(capture), "--port", "0", "--no-index"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            base = server.stdout.readline().strip().rstrip("/")
            if not base:
                raise SystemExit(f"{binary} did not start")
            with urllib.request.urlopen(f"{base}/api/v1/sessions") as reply:
                sessions = json.load(reply)["sessions"]
            if not sessions:
                raise SystemExit(f"there is no profile in {capture}")
            yield f"{base}/?session={sessions[0]['id']}&view=timeline"
        finally:
            server.terminate()


def wait_until_ready(page: Page) -> None:
    page.wait_for_selector("body[data-ready]", state="attached", timeout=600_000)


@contextmanager
def open_timeline(browser: Browser, arguments: argparse.Namespace) -> Iterator[Page]:
    width, height = arguments.window
    with (
        timeline_url(arguments.binary, arguments.capture) as url,
        browser.new_context(viewport={"width": width, "height": height}) as context,
    ):
        page = context.new_page()
        page.add_init_script(PROBE)
        page.goto(url, wait_until="commit")
        wait_until_ready(page)
        if page.locator(".stage canvas").count() == 0:
            raise SystemExit(f"no timeline was drawn: {page.inner_text('#view')}")
        yield page


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def report_motion(page: Page, label: str, key: str, seconds: float) -> None:
    page.evaluate("() => { probe.frames = []; probe.work = []; }")
    page.keyboard.down(key)
    page.wait_for_timeout(seconds * 1000)
    probe = page.evaluate("() => probe")
    page.keyboard.up(key)
    wait_until_ready(page)
    frames = probe["frames"]
    gaps = [later - earlier for earlier, later in pairwise(frames)]
    late = sum(gap > LATE_FRAME_MS for gap in gaps)
    print(
        f"{label:<10} {1000 / statistics.mean(gaps):5.1f} frames/s   {late:3} of {len(gaps)} late   "
        f"longest {max(gaps):5.1f} ms   drawing p50 {percentile(probe['work'], 0.5):4.1f} ms, "
        f"p99 {percentile(probe['work'], 0.99):4.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("--binary", type=Path, default=os.environ.get("RIDGELINE", ROOT / "build/ridgeline"))
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--window", type=int, nargs=2, default=(1280, 800), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--gpu", action="store_true", help="let Chromium use a GPU")
    arguments = parser.parse_args()
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)

    with sync_playwright() as playwright:
        flags = FLAGS if arguments.gpu else [*FLAGS, "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=executable, args=flags)
        times = []
        for _ in range(arguments.trials):
            with open_timeline(browser, arguments) as page:
                times.append(page.evaluate("() => probe.readyMs"))
        print(f"first picture {statistics.median(times):.0f} ms (median; {min(times):.0f} to {max(times):.0f})")
        with open_timeline(browser, arguments) as page:
            for motion in MOTIONS:
                report_motion(page, *motion)


if __name__ == "__main__":
    main()
