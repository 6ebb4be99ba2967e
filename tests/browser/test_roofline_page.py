"""The roofline page, and costs on the other pages."""

import pytest
from support import SAMPLES
from support.bounds import every_bound
from support.operators import PEAKS


@pytest.fixture
def viewer(view, tmp_path):
    return view(every_bound().write(tmp_path / "h.pt.trace.json"))


def first_words(viewer):
    return [name.split("1")[0].split("2")[0].strip() for name in viewer.names("roofline")]


def test_the_page_gives_a_verdict_and_orders_ops_by_lost_time(viewer):
    viewer.open("roofline", peak=PEAKS)
    verdict = viewer.page.locator(".roof-summary").inner_text()
    assert all(part in verdict for part in ("Memory-bound", "≥ 10.0%", "76.3%", "93.8% of what can have one"))
    assert first_words(viewer)[:3] == ["aten::add", "aten::mm", "record_param_comms"]


def test_filters_are_in_the_url(viewer):
    viewer.open("roofline", peak=PEAKS)
    viewer.click(viewer.page.locator(".bounds [data-filter=compute]"))
    assert (viewer.state["bound"], first_words(viewer)) == ("compute", ["aten::mm"])
    viewer.back()
    viewer.click(viewer.button("Copies"))
    viewer.reload()
    assert first_words(viewer) == ["aten::copy_"]


def test_a_point_opens_its_card(viewer):
    viewer.open("roofline", peak=PEAKS, kind="product")
    viewer.page.locator(".plot").focus()
    viewer.press(*["ArrowRight"] * 10, "Enter")  # the product has the highest intensity
    (row,) = viewer.server.rows("roofline", row=viewer.state["row"])
    assert (row["name"], row["shapes"].replace(" ", "")) == ("aten::mm", "[[1000,5000],[5000,1000]]")
    panel = viewer.page.locator("#panel").inner_text()
    assert "200 µs · 100 µs · 50.0%" in panel
    assert "from its input shapes" in panel
    viewer.open("roofline", peak=PEAKS, op="aten::mm", shapes="1000×5000, 5000×1000")
    assert viewer.page.locator("#panel").inner_text() == panel


def test_the_ideal_time_is_in_the_op_profile_and_the_overview(viewer):
    viewer.open("op_profile", peak=PEAKS, group="op", op="aten::mm")
    assert {row["name"]: row["ideal_ns"] for row in viewer.csv("ops")}["aten::mm"] == "100000"
    viewer.click(viewer.page.locator("#panel").get_by_role("link", name="Longest run"))
    assert "200 µs · 100 µs · 50.0%" in viewer.page.locator("#panel").inner_text()
    viewer.click(viewer.page.locator("#panel").get_by_role("link", name="Roofline"))
    assert viewer.page.locator(".row[aria-selected=true]").inner_text().startswith("aten::mm")
    assert "≥ 10.0%" in viewer.open("overview", peak=PEAKS).text


def test_an_xla_op_leads_to_its_graph_and_its_buffers(view, sample):
    viewer = view(sample("jax-gpu")).open("roofline", op="custom-call.1", program_id="7")
    for name, page in (("Graph", "graph"), ("Memory", "memory_viewer")):
        address = viewer.page.locator("#panel").get_by_role("link", name=name).get_attribute("href")
        assert {f"view={page}", "module=7", "op=custom-call.1"} <= set(address.split("&"))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_draws(view, sample, name):
    viewer = view(sample(name)).open("roofline")
    assert viewer.page.locator(".plot, .notice").count() == 1
    assert viewer.page.get_by_role("alert").count() == 0
    assert not {"NaN", "undefined", "null", "Infinity", "[object"} & set(viewer.text.split())
