#!/usr/bin/env python3
"""Takes the pictures in docs/images again. Run it through scripts/screenshots, which installs what it needs.

Each picture is a page of the real program in Chromium. The program is build/ridgeline, or the one that the variable
RIDGELINE names. The profiles are those of examples/ and captures that tests/support generates.
"""

import argparse
import io
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from support import Server, find_binary, kernels, power, runs, write_sample  # noqa: E402
from support.fleet import MS, Fleet, host_name  # noqa: E402
from support.heaps import GIB, MIB, Heap  # noqa: E402
from support.parallelism.schedules import one_f_one_b  # noqa: E402
from support.plan import planned_step  # noqa: E402
from support.ranks import write_ranks  # noqa: E402
from support.scaling import Job  # noqa: E402
from support.serving import busy_batches, vllm_server  # noqa: E402
from support.wire import write_file  # noqa: E402

CHROMIUM_FLAGS = ["--disable-lcd-text", "--disable-background-networking", "--disable-component-update"]
WIDTH = 1280
LARGEST_BYTES = 100_000


@dataclass(frozen=True)
class Picture:
    folder: str  # what the server serves, under the folder of write_profiles()
    query: str = ""  # of the page's URL
    clicks: tuple[str, ...] = ()  # Playwright selectors, clicked in turn once the page is drawn
    height: int = 720
    flags: tuple[str, ...] = ()  # of the server


def table_row(table: str, text: str = "") -> str:
    return f"[data-table='{table}'] .row:has-text('{text}') > :first-child"


JAX = "examples/jax-cpu"
# The capture form is only opened and never sent, so nothing connects to these targets or is written.
CAPTURE_FLAGS = ("--capture-target", "127.0.0.1:9998,127.0.0.1:9999", "--capture-dir", "{folder}")

PICTURES = {
    "sessions": Picture("examples", height=320),
    "overview": Picture(JAX, height=860),
    "timeline": Picture(JAX, "view=timeline", height=600),
    "event": Picture(JAX, "view=op_profile&group=op", (table_row("ops"), "text=Longest run")),
    "op-profile": Picture(JAX, "view=op_profile&group=op", (table_row("ops"),)),
    "idle": Picture(JAX, "view=idle", height=705),
    "kernels": Picture("pytorch-gpu", "view=kernels", (table_row("kernels"),)),
    "roofline": Picture(JAX, "view=roofline"),
    "hosts": Picture("fleet", "view=hosts"),
    "communication": Picture("tpu-training", "view=communication", height=560),
    "pipeline": Picture("pipeline", "view=pipeline"),
    "graph": Picture(
        "tpu-training", "view=graph&show=instructions&only=collectives", (table_row("collectives", "all-gather"),)
    ),
    "memory-plan": Picture("dump", "view=memory_viewer", height=640),
    "memory-run-time": Picture("leak", "view=memory_profile"),
    "power": Picture("power", "view=power", height=750),
    "compare": Picture("change", "view=compare&session=after&baseline=before&fail_above=5%25", height=750),
    "matrix": Picture("examples/matrix", "view=runs&session=avx2/inference", height=600),
    "trend": Picture("nightly", "view=trend&session=2026_01_01_24_00_00", height=596),
    "serving": Picture("serving", "view=serving", height=1000),
    "scaling": Picture("scaling", "view=scaling&session=gpus-1", height=980),
    "query": Picture(JAX, "view=query&chart=self_ns", height=680),
    "source": Picture("stages/jax", "view=source&session=jax", flags=("--source-root", "{folder}/../source")),
    "stages": Picture("stages/jax", "view=stages&session=jax", height=560),
    "kernel": Picture("pallas", "view=kernel", height=860),
    "critical-path": Picture(JAX, "view=critical_path", height=600),
    "what-if": Picture(JAX, "view=what_if&faster_kind=input:inf"),
    "capture": Picture(JAX, clicks=("role=button[name='Capture']",), height=375, flags=CAPTURE_FLAGS),
    "share": Picture(JAX, "view=timeline&from_ns=30000000&to_ns=90000000&mark=38194000,70194000", height=600),
}


def write_profiles(logs: Path) -> None:
    shutil.copytree(DOCS.parent / "examples", logs / "examples")
    for name in ("pytorch-gpu", "tpu-training"):
        write_sample(name, logs)

    shutil.copytree(DOCS.parent / "tests/oracle/stages", logs / "stages")
    kernels.traced_tpu().write(logs / "pallas/host.xplane.pb")
    kernels.write_files(logs / "pallas", kernels.llo_dump())

    fleet = Fleet(hosts=8, steps=20, slow_input={5: 4 * MS})
    for number in range(fleet.hosts):
        fleet.space(number).write(logs / "fleet" / f"{host_name(number)}.xplane.pb")

    write_ranks(logs / "pipeline", one_f_one_b(replicas=2, factor=lambda replica, stage: 1.5 if stage == 3 else 1))

    write_file(logs / "dump/module_0007.jit_step.sm_9.0_gpu_after_optimizations.hlo.pb", planned_step().encode())
    Heap("trace", used=GIB // 4).steps([8 * MIB] * 12).write(logs / "leak")
    power.training().write(logs / "power/rank-0.pt.trace.json")
    (logs / "power/gpu.csv").write_text(power.nvidia(power.readings(), reasons=True))
    runs.write_run(logs / "change/before", runs.noisy_steps(1, count=50))
    runs.write_run(logs / "change/after", runs.noisy_steps(2, count=50, slower={"aten::softmax": 100_000}))
    runs.write_series(logs / "nightly")
    vllm_server(busy_batches()).write(logs / "serving/rank0.pt.trace.json")
    job = Job(all_reduce_ns=500_000, straggler_ns=200_000, fixed_compute_ns=300_000, noise=0.01, steps=44)
    job.write(logs / "scaling", (1, 2, 4, 8, 16))


def take_picture(page: Page, url: str, picture: Picture) -> bytes:
    """Returns a PNG with a palette, which is smaller than Chromium's own."""
    page.set_viewport_size({"width": WIDTH, "height": picture.height})
    page.goto(f"{url}?{picture.query}")
    page.wait_for_selector("body[data-ready]")
    for selector in picture.clicks:
        page.locator(selector).first.click()
        page.mouse.move(0, 0)
        page.wait_for_selector("body[data-ready]")
    png = io.BytesIO()
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(png, "PNG", optimize=True)
    return png.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(PICTURES)}; all by default")
    names = parser.parse_args().names or list(PICTURES)
    if unknown := set(names) - set(PICTURES):
        parser.error(f"there is no picture named {min(unknown)}")

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        logs = Path(folder, "logs")
        write_profiles(logs)
        executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
        for name in names:
            picture = PICTURES[name]
            served = logs / picture.folder
            flags = [flag.format(folder=served) for flag in picture.flags]
            server = Server(find_binary(), [served], ["--no-index", *flags])
            try:
                with browser.new_page(color_scheme="light") as page:
                    png = take_picture(page, server.url, picture)
            finally:
                server.stop()
            if len(png) > LARGEST_BYTES:
                sys.exit(f"{name}.png has {len(png):,} bytes, and may have {LARGEST_BYTES:,}.")
            (DOCS / "images" / f"{name}.png").write_bytes(png)


if __name__ == "__main__":
    main()
