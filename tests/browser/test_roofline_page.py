"""The roofline page, and costs on the other pages."""

import pytest
from support import SAMPLES, Instruction, Program, Space
from support.bounds import every_bound
from support.operators import PEAKS

US = 1000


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


def fact(viewer, label):
    return viewer.panel.locator(f"dt:text-is('{label}') + dd").inner_text()


def write_pooled_op(folder):
    """The op's event lasts 10 µs, and the thread pool finishes its work after 70 µs."""
    space, program = Space(), Program("jit_f", 7)
    add = Instruction("add", "add", "f32[1000]", ["p", "p"])
    space.add_program(program.computation("main", Instruction("p", "parameter", "f32[1000]"), add))
    host = space.plane("/host:CPU")
    host.line("caller").event("add", 0, 10 * US, {"hlo_op": "add", "program_id": 7})
    host.line("worker").event("end: add", 70 * US)
    return space.write(folder / "h.xplane.pb")


def test_an_op_on_a_cpu_shows_its_time_with_the_thread_pool(view, tmp_path):
    viewer = view(write_pooled_op(tmp_path)).open("op_profile", op="add")
    assert fact(viewer, "Total") == "70.0 µs" and "Real covers" not in viewer.panel.inner_text()
    viewer.click(viewer.link("Longest run"))
    assert (fact(viewer, "Duration"), fact(viewer, "With thread pool")) == ("10.0 µs", "70.0 µs")
    assert fact(viewer, "Real · ideal").startswith("70.0 µs") and "thread pool" in fact(viewer, "Real covers")
    viewer.open("timeline").click_at("XLA Ops", 5 * US)
    assert fact(viewer, "Real · ideal").startswith("70.0 µs")


def test_a_roofline_without_ceilings_leads_to_their_form(view, tmp_path):
    viewer = view(write_pooled_op(tmp_path)).open("roofline")
    assert viewer.text.count("A CPU has no datasheet") == 1
    viewer.click(viewer.link("Set the ceilings →"))
    viewer.click(viewer.button("Choose a chip or enter figures"))
    assert viewer.button("Apply").is_visible()


def test_the_op_tree_is_drawn_even_if_a_link_names_no_op(view, tmp_path):
    viewer = view(write_pooled_op(tmp_path)).open("op_profile", op="nothing")
    assert viewer.title == "No details" and "All ops" in viewer.page.inner_text(".chart-slot")


def test_a_card_gives_the_rooflines_bandwidth_beside_that_of_all_memories(view, corpus):
    viewer = view(corpus / "tpu-v4-jax-matmul-1").open("roofline", op="fusion")
    assert fact(viewer, "Bytes").startswith("60.0 MiB · 71.8 GB/s")
    assert fact(viewer, "Main memory") == f"40.0 MiB · {viewer.cell('roofline', 'Bandwidth')}"
