"""In a window of 1024 px, the pages keep their main figures and names in sight."""

from collections.abc import Callable
from pathlib import Path

import pytest
from support import Trace
from support.plan import planned_step
from support.wire import write_file
from viewer import Viewer

View = Callable[..., Viewer]
OVERFLOW = "(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent)"


def resize(viewer: Viewer, width: int) -> Viewer:
    viewer.page.set_viewport_size({"width": width, "height": 768})
    viewer.page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return viewer


def titles(viewer: Viewer, table: str) -> list[str]:
    return viewer.table(table).get_by_role("columnheader").all_inner_texts()


@pytest.fixture
def narrow(view: View) -> View:
    return lambda *paths: resize(view(*paths), 1024)


def test_the_main_tables_need_no_scrolling_sideways(narrow: View, sample: Callable[[str], Path]) -> None:
    viewer = narrow(sample("pytorch-gpu"))
    pages: list[tuple[str, dict[str, str]]] = [("op_profile", {"group": "op"}), ("op_profile", {"by": "scope"})]
    for page, params in pages + [(name, {}) for name in ("op_profile", "kernels", "roofline", "idle", "overview")]:
        assert viewer.open(page, **params).page.locator(".scroller").evaluate_all(OVERFLOW) == [], page
    assert viewer.open("sessions").page.locator(".scroller").evaluate_all(OVERFLOW) == []
    viewer = narrow(sample("tpu-training"))
    for page, params in [("communication", {}), ("graph", {"show": "instructions", "only": "collectives"})]:
        assert viewer.open(page, **params).page.locator(".scroller").evaluate_all(OVERFLOW) == [], page


def test_columns_give_way_until_there_is_room_or_the_user_wants_them(
    narrow: View, sample: Callable[[str], Path]
) -> None:
    viewer = narrow(sample("tpu-training")).open("op_profile", group="op")
    few = titles(viewer, "ops")
    assert "FLOPs" in few and "Slack" not in few
    label = viewer.button("Columns").inner_text()
    every = titles(resize(viewer, 1920), "ops")
    assert "Slack" in every and label.split() == ["Columns", f"+{len(every) - len(few)}"]
    assert "Slack" in titles(resize(viewer, 1024).open("op_profile", group="op", sort="-slack_ns"), "ops")
    viewer.open("op_profile", group="op").click(viewer.button("Columns"))
    viewer.page.get_by_label("Slack", exact=True).check()
    assert set(titles(viewer, "ops")) == {*few, "Slack"}


def test_what_if_tells_kernels_of_one_template_apart(narrow: View, tmp_path: Path) -> None:
    name = "void at::native::elementwise_kernel<128, 4, at::native::gpu_kernel_impl_nocast<at::native::{}<float> >"
    trace = Trace()
    for at, functor in enumerate(["MulFunctor", "CUDAFunctor_add"]):
        trace.kernel(name.format(functor) + "(int)::{lambda(int)#1}>(int)", at * 1000, 1000 - at)
    names = narrow(trace.write(tmp_path / "h.pt.trace.json")).open("what_if").page.locator(".slider .cut")
    assert names.all_inner_texts()[:2] == [
        "elementwise_kernel<MulFunctor, float>",
        "elementwise_kernel<CUDAFunctor_add, float>",
    ]
    assert names.evaluate_all(OVERFLOW) == []


def test_the_graphs_card_shows_its_name_and_every_button(narrow: View, sample: Callable[[str], Path]) -> None:
    viewer = narrow(sample("tpu-training")).open("graph")
    assert viewer.page.locator(".graph-details .actions > *").count() == 6
    assert viewer.page.locator(".graph-details, .graph-details h2").evaluate_all(OVERFLOW) == []


def test_the_panel_leaves_rows_of_buffers_in_sight(narrow: View, tmp_path: Path) -> None:
    viewer = narrow(write_file(tmp_path / "step.hlo.pb", planned_step().encode())).open("memory_viewer")
    assert viewer.page.locator(".scroller").evaluate_all(OVERFLOW) == []
    rows = viewer.table("buffers").locator(".row")
    viewer.click(rows.first.locator("> :first-child"))
    third, panel = rows.nth(2).bounding_box(), viewer.panel.bounding_box()
    assert third and panel and third["y"] + third["height"] <= panel["y"]
