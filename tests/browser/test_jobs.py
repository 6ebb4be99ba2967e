"""The ten jobs that people come to do, each from the first page to its answer by clicks alone, on real captures."""

import re

import pytest
from viewer import Viewer


@pytest.fixture
def start(view, corpus):
    """start(name) opens a capture as the printed address does, in the narrowest window that the pages support."""

    def open_capture(*names: str) -> Viewer:
        tab = view(*(corpus / name for name in names))
        tab.page.set_viewport_size({"width": 1024, "height": 768})
        return tab.visit(tab.origin)

    return open_capture


def go(tab, page):
    tab.go(page)
    assert tab.clipped() == []


def open_row(tab, table, text=""):
    tab.click(tab.table(table).locator(".row", has_text=text).first.locator("> :last-child"))
    assert tab.clipped() == []


def follow_finding(tab, text):
    tab.click(tab.page.locator(".findings li", has_text=text).first.get_by_role("link", name="Show evidence"))


def stat(tab, label):
    return tab.page.locator(".stat", has=tab.page.get_by_text(label, exact=True)).locator("b").inner_text()


def fact(tab, label):
    return tab.page.locator(f"dt:text-is('{label}') + dd").first.inner_text()


def cell(tab, table, column, row=0):
    titles = tab.table(table).get_by_role("columnheader").all_inner_texts()
    return tab.table(table).locator(".row").nth(row).get_by_role("gridcell").nth(titles.index(column)).inner_text()


def sort_by(tab, table, column):
    tab.click(tab.table(table).get_by_role("button", name=re.compile(f"^{column}")))


def test_1_where_the_time_goes(start):
    tab = start("tpu-v6e-4chip-inference")
    assert (stat(tab, "Step time"), stat(tab, "Devices busy")) == ("784 ms", ">99.9%")
    bandwidth, self_time = stat(tab, "Bandwidth utilisation"), cell(tab, "top ops", "Self time")
    tab.click(tab.link("All ops →"))
    assert not any(name.startswith("constant") for name in tab.page.locator(".row > :first-child").all_inner_texts())
    tab.click(tab.button("Table"))
    sort_by(tab, "ops", "Lost")
    open_row(tab, "ops")
    assert tab.title == "copy-done.4" and fact(tab, "Self time").startswith(self_time)
    tab.click(tab.panel.get_by_role("link", name="Graph"))
    assert fact(tab, "Self time").startswith(self_time)
    assert "%copy-done.4 = f32[5,1024,1024,256]" in tab.page.inner_text(".graph-details pre")
    toggle = tab.page.locator(".picture rect.toggle").first
    assert toggle.evaluate("(box) => getComputedStyle(box).fill") != "rgb(0, 0, 0)"
    go(tab, "Roofline")
    assert stat(tab, "Bandwidth utilisation") == bandwidth


def test_2_whether_a_layer_is_as_fast_as_it_can_be(start):
    tab = start("tpu-vllm-tracejson-a")
    assert "The ops under MergedColumnParallelLinear" in tab.text
    go(tab, "Timeline")
    work = tab.server.get("timeline")["work"]
    assert tab.zoom[0] < work["start_ns"] < work["end_ns"] < tab.zoom[1] < tab.zoom[0] + 100e6, "of 2.3 s"
    (fusion,) = tab.server.get("events", q="fusion", sort="-duration_ns", device="/device:TPU:0", limit=1)["rows"]
    tab.click_at("XLA Ops", fusion["start_ns"] + fusion["duration_ns"] / 2)
    assert "fusion" in tab.title and fact(tab, "Scope").startswith("jit(") and ".py:" in fact(tab, "Source")
    assert "FLOP" in fact(tab, "FLOPs") and tab.button("Copy the HLO").is_visible()
    tab.press("0")
    assert tab.zoom[1] - tab.zoom[0] > 2e9
    tab.click(tab.link("Set the device\u2019s ceilings"))  # JSON does not name the chip
    tab.click(tab.page.locator(".ceilings-editor > button"))
    tab.page.locator("select[name=chip]").select_option(label="TPU v6e")
    tab.click(tab.button("Apply"))
    go(tab, "Timeline")
    tab.click_at("XLA Ops", fusion["start_ns"] + fusion["duration_ns"] / 2)
    assert fact(tab, "Real · ideal").endswith("% of its roof")

    tab = start("amd-mi300-jax-attention")
    open_row(tab, "top ops")
    tab.click(tab.link("Longest run"))
    assert re.fullmatch(r"\S+ µs · \S+ µs · \S+% of its roof", fact(tab, "Real · ideal"))
    assert re.match(r"(ROOT )?%\S+ = ", tab.panel.locator("section", has_text="HLO").locator("pre").last.inner_text())


def test_3_how_it_is_sharded_and_what_is_copied(start):
    tab = start("nvidia-h100-maxtext-hlo")
    go(tab, "Waits")
    assert "This is a compiler’s dump" in tab.text
    tab.click(tab.link("Collectives"))
    moved = cell(tab, "collectives", "Moves", row=1)
    assert cell(tab, "collectives", "Groups", row=1) == "{{0,1,2,3}}"
    open_row(tab, "collectives", "reduce-scatter-start.2")
    assert (fact(tab, "Moves"), fact(tab, "Replica groups")) == (moved, "{{0,1,2,3}}")
    assert fact(tab, "Runs beside").startswith("custom-call.75.0")
    tab.back()
    tab.click(tab.button("Copies"))
    assert (tab.names("copies")[0], cell(tab, "copies", "Moves")) == ("wrapped_copy.2", "512 MiB")


def test_4_why_it_ran_out_of_memory(start):
    tab = start("nvidia-h100-maxtext-hlo")
    assert stat(tab, "Peak") == "5.42 GiB" and "Temporaries" in tab.text
    open_row(tab, "buffers")
    assert all(part in tab.panel.inner_text() for part in ("512 MiB", "bf16[8,2,2048,8192]", "axes_scan.py:165"))

    tab = start("kineto-h100-qwen-memory")
    go(tab, "Memory")
    assert stat(tab, "Peak") == "1.95 GiB"
    tab.click(tab.button("Source").first)
    assert "modeling_qwen2.py:150" in tab.text


def test_5_why_the_device_is_idle(start):
    tab = start("jax-cpu-transformer")
    assert "129 ms" in tab.page.locator(".findings li").first.inner_text()
    follow_finding(tab, "waiting for input")
    assert stat(tab, "Idle for input") == "129 ms"
    assert (tab.names("causes")[0], cell(tab, "causes", "Recurs")) == ("load_batch", "every 4 steps")
    open_row(tab, "gaps")
    assert (tab.state["view"], tab.title) == ("timeline", "load_batch")


def test_6_whether_communication_is_hidden(start):
    tab = start("kineto-a100-nccl-collective-args")
    assert "39.6 ms" in tab.page.locator(".findings li", has_text="communication").inner_text()
    follow_finding(tab, "communication")
    assert (stat(tab, "Exposed"), stat(tab, "Hidden")) == ("39.6 ms", "7.32 ms")
    assert (cell(tab, "collectives", "Exposed"), cell(tab, "collectives", "Hidden")) == ("9.92 ms", "1.90 ms")
    tab.click(tab.page.get_by_role("link", name=re.compile("^ProfilerStep#6")))
    assert tab.state["view"] == "timeline" and "mark" in tab.state


def test_7_which_host_holds_the_others_up(start):
    tab = start("jax-cpu-2host")
    follow_finding(tab, "other hosts wait")
    assert "The straggler is worker-1" in tab.text
    tab.click(tab.page.get_by_role("link", name="Instances of"))
    assert tab.names("members") == ["worker-1", "worker-0"]
    tab.click(tab.link("Show on the timeline →"))
    assert "mark" in tab.state and "hosts" not in tab.state, "both hosts are drawn"


def test_8_which_kernels_matter_in_a_phase(start):
    tab = start("kineto-rocm-mi300-qwen-memory")
    go(tab, "Timeline")
    tab.click_at("Framework Name Scope", 17.5e6, lane=1)
    assert tab.title.startswith("Qwen2DecoderLayer_0")
    tab.click(tab.link("Its kernels"))
    assert re.fullmatch(r"\d\.\d\d ms", stat(tab, "Kernel time")), "of 43 ms in all"
    open_row(tab, "kernels")
    assert (fact(tab, "Op"), fact(tab, "Source")[:18]) == ("aten::mm", "modeling_qwen2.py:")
    assert tab.panel.locator(".trail a").first.inner_text().startswith("hip")


def test_9_whether_a_change_helped(start):
    tab = start("jax-cpu-transformer", "jax-cpu-transformer-wider")
    open_row(tab, "sessions", "wider")
    go(tab, "Compare")
    tab.page.get_by_label("Baseline", exact=True).select_option(index=1)
    tab.ready()
    assert (stat(tab, "Step time"), stat(tab, "Device time")) == ("+14.1%", "+25.7%") and "9 of 12 steps" in tab.text
    assert (cell(tab, "op changes", "Status"), cell(tab, "op changes", "Scope")[-3:]) == ("rose", "mlp")
    # The change's interval is +4.5% to +24.6%: it holds a limit of 5%, and lies wholly over one of 2%.
    tab.page.get_by_label("Gate").select_option("5%")
    assert tab.ready().page.inner_text(".gate .verdict") == "Gate: undecided"
    tab.page.get_by_label("Gate").select_option("2%")
    assert tab.ready().page.inner_text(".gate .verdict") == "Gate: failed"


def test_10_what_limits_each_op(start):
    tab = start("amd-mi300-jax-gemm")
    tab.page.set_viewport_size({"width": 1024, "height": 600})
    used = stat(tab, "FLOP utilisation")
    tab.click(tab.link("Roofline →"))
    assert (stat(tab, "FLOP utilisation"), cell(tab, "roofline", "Bound")) == (used, "Compute")
    assert tab.page.locator(".roof-summary").evaluate("(box) => box.scrollHeight <= box.clientHeight")
    share = cell(tab, "roofline", "Of roof")
    assert len(set(tab.names("roofline")[:3])) == 3, "ops of one name in programs of one name can be told apart"
    open_row(tab, "roofline")
    assert f"{share} of its roof" in fact(tab, "Real · ideal")
    tab.go("Ceilings")
    assert (stat(tab, "BF16 peak"), stat(tab, "Memory bandwidth")) == ("1.31 PFLOP/s", "5.30 TB/s")
