"""A click on a row or a group opens that very row, or exactly the members of that group."""

import re

import pytest
from pytest import approx
from support import Space
from support.showcase import dump

MI300 = "kineto-rocm-mi300-qwen-memory"


def fact(viewer, label):
    return viewer.panel.locator(f".facts dt:text-is('{label}') + dd").first.inner_text()


def click_row(viewer, table, text):
    viewer.click(viewer.table(table).locator(".row > :first-child", has_text=text).first)


@pytest.fixture
def qwen(view, corpus):
    return view(corpus / MI300)


def test_a_group_opens_exactly_its_ops(qwen):
    qwen.open("op_profile", group="source", q="qwen2.py:56")
    click_row(qwen, "ops by source", "qwen2.py:56")
    qwen.reload()
    assert {"aten::mm", "aten::mul", "aten::silu"} <= set(qwen.names("ops"))
    (line,) = qwen.server.rows("ops", group="source", q="qwen2.py:56")
    assert sum(float(row["self_ns"]) for row in qwen.csv("ops")) == approx(line["self_ns"])
    qwen.back()
    assert qwen.cell("ops by source", "Source").endswith("qwen2.py:56")
    for group, name in (("scope", "(no scope)"), ("module", "(outside any compiled program)")):
        qwen.open("op_profile", group=group, q=name)
        click_row(qwen, f"ops by {group}", name)
        (row,) = qwen.server.rows("ops", group=group, q=name)
        assert sum(int(op["count"]) for op in qwen.csv("ops")) == row["count"]


def test_an_op_under_a_line_has_the_card_of_those_runs(qwen):
    qwen.open("op_profile", by="source", q="qwen2.py:218")
    click_row(qwen, "op tree", "qwen2.py:218")
    click_row(qwen, "op tree", "aten::mul")
    qwen.reload()
    assert qwen.cell("op tree", "Self time") == fact(qwen, "Self time").split(" · ")[0] == "1.95 ms"
    assert fact(qwen, "Source").endswith("qwen2.py:218")
    actions = qwen.panel.locator("a.button")
    assert {"Find the whole op on the timeline", "Roofline of the whole op"} <= set(actions.all_inner_texts())
    qwen.click(qwen.link("All its runs"))
    assert {"Find on the timeline", "Roofline"} <= set(actions.all_inner_texts())
    assert qwen.cell("ops", "Self time") == fact(qwen, "Self time").split(" · ")[0] == "4.54 ms"
    assert fact(qwen, "Source").endswith("qwen2.py:218")
    click_row(qwen, "kernels of the op", "kernel")
    assert qwen.state["view"] == "kernels" and qwen.cell("kernels", "Total")


def test_a_roofline_row_has_the_card_of_its_own_type(view, corpus):
    viewer = view(corpus / "kineto-h100-qwen-memory").open("roofline", q="aten::copy_")
    for position in range(4):
        viewer.click(viewer.table("roofline").locator(".row > :first-child").nth(position))
        assert viewer.table("roofline").locator(".row").nth(position).get_attribute("aria-selected") == "true"
        assert fact(viewer, "Real · ideal").startswith(viewer.cell("roofline", "Time"))
        assert fact(viewer, "One run").endswith(viewer.cell("roofline", "Type"))
    viewer.open("roofline", op="aten::copy_")
    assert {row["name"] for row in viewer.csv("roofline")} == {"aten::copy_"}


def test_host_time_is_called_host_time(qwen):
    viewer = qwen.open("op_profile", group="op", op="aten::view")
    assert viewer.state["side"] == "host"
    assert fact(viewer, "Host self time").startswith(viewer.cell("ops", "Host self time"))


def test_a_row_beyond_the_first_page_is_found(view, tmp_path):
    space = Space()
    line = space.plane("/device:TPU:0").line("XLA Ops")
    for number in range(10_100):
        line.event(f"op.{number}", number * 20_000, 15_000 - number)
    viewer = view(space.write(tmp_path / "h.xplane.pb")).open("op_profile", group="op")
    viewer.type("Filter ops", "op.10099")
    click_row(viewer, "ops", "op.10099")
    row = viewer.state["row"]
    for page, table, title in (("op_profile", "ops", "Self time"), ("roofline", "roofline", "Time")):
        viewer.open(page, row=row)
        assert viewer.title == "op.10099"
        assert viewer.cell(table, title) == fact(viewer, "Self time").split(" · ")[0] == "4.90 µs"
    viewer.open("roofline", kind="other")
    viewer.type("Filter roofline", "op.10099")
    assert viewer.names("roofline") == ["op.10099"]


def test_a_group_of_buffers_opens_exactly_its_buffers(view, corpus):
    viewer = view(corpus / "nvidia-h100-maxtext-hlo")
    groups = viewer.server.rows("buffers", group="scope")
    for group in (next(each for each in groups if each["count"] == 2), next(g for g in groups if g["name"][0] == "(")):
        viewer.open("memory_viewer", group="scope", q=group["name"])
        click_row(viewer, "groups of buffers", re.compile(f"^{re.escape(group['name'])}$".replace("/", r"\/")))
        sizes = [int(row["size_bytes"]) for row in viewer.csv("buffers")]
        assert (len(sizes), sum(sizes)) == (group["count"], group["size_bytes"])


def test_a_group_of_allocations_opens_exactly_its_allocations(qwen):
    qwen.open("memory_profile", group="source")
    group = next(row for row in qwen.server.rows("allocations", group="source") if (row["count"] or 0) > 1)
    click_row(qwen, "allocations by source", group["name"])
    sizes = [int(row["size_bytes"]) for row in qwen.csv("allocations by allocation")]
    assert (len(sizes), sum(sizes)) == (group["count"], group["size_bytes"])


def test_a_change_between_stages_opens_exactly_its_instructions(view, tmp_path):
    for name, content in dump(1).items():
        (tmp_path / name).write_bytes(content)
    viewer = view(tmp_path)
    for group in ("opcode", "scope"):
        changes = viewer.server.rows("stage_changes", group=group)
        for position in (0, len(changes) - 1):
            viewer.open("graph", show="changes", group=group)
            viewer.click(viewer.table("changes").locator(".row > :first-child").nth(position))
            assert len(viewer.csv("instructions")) == (changes[position]["count"] or changes[position]["from_count"])


def test_a_step_link_selects_that_step(view, corpus):
    viewer = view(corpus / "kineto-v100-dlrm-8rank-nccl")
    viewer.page.set_viewport_size({"width": 1280, "height": 720})
    step = viewer.server.rows("steps")[0]
    assert viewer.server.get("communication")["steps"][0]["id"] == step["id"]
    assert viewer.server.rows("run")[0]["id"] == step["id"]
    viewer.open("hosts")
    viewer.page.locator(".heat-map canvas").focus()
    viewer.press("ArrowDown", "Enter")
    assert viewer.state["step"] == step["id"]
    name = viewer.page.locator("#topbar .step-name")
    assert name.inner_text() == step["name"]
    assert name.evaluate(
        "(name) => name.getBoundingClientRect().right <= name.nextSibling.getBoundingClientRect().left"
    )

    viewer.open("idle")
    for label, basis in ("Other idle", "Mean per device"), ("Idle in gaps", "Sum over hosts"):
        assert basis in viewer.page.locator(".stat", has_text=label).inner_text()


def test_the_roofline_names_its_steps_and_all_categories_whatever_the_limit(serve, corpus):
    server = serve(corpus / "jax-cpu-transformer")
    reply = server.get("roofline", limit=1)
    categories = {row["category"] for row in server.rows("roofline")} - {None}
    assert len(categories) > 1 and sorted(reply["categories"]) == sorted(categories)
    ids = {step["name"]: step["id"] for step in server.rows("steps")}
    assert {step["name"]: step["id"] for step in reply["steps"]} == ids
