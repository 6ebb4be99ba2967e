"""The memory profile and the utilisation page show what the API says, and keep their state in the URL."""

import pytest
from support import Trace
from support.heaps import GIB, MIB, STEP_NS, Heap


def place(viewer, across, down=0.5):
    """A point within the frame of the first plot."""
    box = viewer.page.locator(".plot").first.bounding_box()
    return box["x"] + 76 + (box["width"] - 90) * across, box["y"] + box["height"] * down


@pytest.mark.parametrize("name", ["tpu-training", "pytorch-gpu-2rank"])
def test_both_pages_draw_each_sample(view, sample, name):
    viewer = view(sample(name))
    for page in ("memory_profile", "utilization"):
        viewer.open(page)
        assert viewer.page.get_by_role("alert").count() == 0, viewer.text
        assert not {"NaN", "NaN%", "undefined", "null", "Infinity", "[object"} & set(viewer.text.split())


def test_a_leak_leads_from_the_overview_to_its_op(view, tmp_path):
    viewer = view(Heap("trace").steps([16 * MIB] * 8).write(tmp_path)).open("overview")
    viewer.click(
        viewer.page.locator(".findings li", has_text="possible leak").get_by_role("link", name="Show evidence")
    )
    assert "+16.0 MiB a step" in viewer.text and viewer.button("Fit").get_attribute("aria-pressed") == "true"
    assert viewer.names("allocations by op") == ["mean"]
    viewer.click(viewer.button("Back to the peak"))
    assert viewer.names("allocations by op") == ["mean", "matmul"]
    viewer.click(viewer.link("What the steps kept →"))
    assert viewer.names("allocations by op") == ["mean"]
    viewer.click(viewer.button("Back to the peak"))
    viewer.click(viewer.button("List what the steps kept"))
    viewer.reload()
    assert [(row["name"], row["count"]) for row in viewer.csv("allocations by op")] == [("mean", "7")]
    viewer.click(viewer.link("mean"))
    assert (viewer.state["view"], viewer.title) == ("op_profile", "mean")


def test_the_curve_zooms_to_one_allocation_and_a_click_chooses_a_time(view, tmp_path):
    viewer = view(Heap("xplane").steps([0] * 300).write(tmp_path)).open("memory_profile")
    viewer.drag(place(viewer, 0.4), place(viewer, 0.6))
    start, end = viewer.zoom
    assert (start / STEP_NS, end / STEP_NS) == pytest.approx((120, 180), abs=2)
    viewer.press("w")
    assert viewer.zoom[1] - viewer.zoom[0] == pytest.approx((end - start) / 2)
    viewer.press("0")
    assert "from_ns" not in viewer.state

    viewer.open("memory_profile", from_ns=5 * STEP_NS, to_ns=6 * STEP_NS)
    viewer.page.mouse.click(*place(viewer, 0.3))
    assert viewer.ready().names("allocations by op") == ["matmul"]
    viewer.page.mouse.click(*place(viewer, 0.8))
    assert viewer.ready().names("allocations by op") == []
    viewer.page.locator(".plot").first.focus()
    viewer.press("ArrowRight")
    assert "Allocated 64.0 MiB\nmatmul" in viewer.page.inner_text("#tooltip")
    viewer.press("Enter")
    assert (viewer.title, float(viewer.state["at_ns"])) == ("MemoryAllocation", 5.1 * STEP_NS)
    viewer.click(viewer.link("On the timeline"))
    assert viewer.zoom == (5 * STEP_NS, 6 * STEP_NS)
    assert viewer.labels[0].startswith("Memory: GPU_0_bfc")


def test_running_out_of_memory_leads_to_what_was_alive_then(view, tmp_path):
    heap = Heap("trace", reserved=15 * GIB)
    heap.allocate(10, 1, 14 * GIB, "aten::mm")
    heap.free(20, 1)
    heap.allocate(30, 2, 13 * GIB, "aten::cat")
    heap.fail(50, 4 * GIB, "aten::softmax")
    viewer = view(heap.write(tmp_path)).open("memory_profile")
    assert viewer.names("allocations by op") == ["aten::mm"]
    viewer.click(viewer.link("Once"))
    assert (viewer.names("allocations by op"), viewer.title) == (["aten::cat"], "[OutOfMemory]")


def test_utilisation_follows_the_zoom_and_a_click_opens_the_timeline(view, sample):
    viewer = view(sample("tpu-training")).open("utilization", peak="bf16:5T")

    def check_compute(**window):
        reply = viewer.server.get("utilization_curve", peak="bf16:5T", **window)
        share, sign = reply["compute_share"], "≤ " * ("compute_share" in reply["at_most"])
        assert viewer.page.locator(".stat b").first.inner_text() == f"{sign}{share:.1%}"
        return share

    whole = check_compute()
    viewer.drag(place(viewer, 0.40), place(viewer, 0.43))
    start, end = viewer.zoom
    assert check_compute(start_ns=start, end_ns=end) != pytest.approx(whole, abs=0.002)
    viewer.page.mouse.click(*place(viewer, 0.5))
    assert viewer.ready().state["view"] == "timeline"
    assert start < viewer.zoom[0] < viewer.zoom[1] < end


def test_a_counter_is_chosen_and_split_by_kernel(view, tmp_path):
    trace = Trace()
    for number, (kernel, read, written) in enumerate([("gemm", 90, 1), ("fill", 2, 50)]):
        trace.kernel(kernel, number * 100, 50, args={"dram__bytes_read.sum": read, "dram__bytes_write.sum": written})
    viewer = view(trace.write(tmp_path / "t.pt.trace.json")).open("utilization")
    assert viewer.names("counter by kernel") == ["gemm", "fill"]
    viewer.click(viewer.table("counters").get_by_text("dram__bytes_write.sum"))
    viewer.reload()
    assert viewer.names("counter by kernel") == ["fill", "gemm"]
    viewer.click(viewer.table("counter by kernel").get_by_text("fill").first)
    assert viewer.title == "fill"
