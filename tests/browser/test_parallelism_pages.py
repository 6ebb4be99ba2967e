"""The pages on pipelines, experts and slices, and the table of axes."""

from support.parallelism.experts import expert_parallel
from support.parallelism.schedules import one_f_one_b
from support.parallelism.slices import multi_slice
from support.ranks import write_ranks


def test_from_the_finding_to_the_slow_workers_pipeline(view, tmp_path):
    traces = one_f_one_b(2, 4, replicas=2, factor=lambda replica, stage: 2 if (replica, stage) == (1, 1) else 1)
    viewer = view(write_ranks(tmp_path, traces)).open("overview")
    finding = viewer.page.locator(".findings li", has_text="In stage 1 of the pipeline")
    viewer.click(finding.get_by_role("link", name="Show evidence"))
    assert "The pipeline waits for rank 3" in viewer.text
    assert (viewer.names("stages"), viewer.names("workers")[0]) == (["0", "1"], "rank 3")
    assert viewer.table("workers").locator(".stack").count() == 4
    viewer.click(viewer.table("workers").locator(".row > :first-child").first)
    ids = {host["id"]: host["name"] for host in viewer.server.get("timeline")["hosts"]}
    assert viewer.state["view"] == "timeline"
    assert [ids[each] for each in viewer.state["hosts"].split(",")] == ["rank1", "rank3"]
    viewer.open("communication")
    assert sorted(viewer.names("axes")) == ["2 ranks, stride 1", "2 ranks, stride 2", "mesh_pp"]
    assert viewer.link("Experts").count() == viewer.link("Between slices").count() == 0


def test_the_busiest_device_is_selected(view, tmp_path):
    viewer = view(write_ranks(tmp_path, expert_parallel([[500, 1500]] * 2))).open("overview")
    viewer.go("Experts")
    assert (viewer.cell("experts", "Host"), viewer.cell("experts", "Of the mean")) == ("rank 1", "1.50×")


def test_a_transfer_leads_to_its_longest_stall(view, tmp_path):
    viewer = view(multi_slice(steps=1).write(tmp_path / "host.xplane.pb")).open("overview")
    viewer.go("Between slices")
    assert viewer.names("slice transfers") == ["all-reduce.7_0", "all-gather.9_1"]
    viewer.click(viewer.table("slice transfers").locator(".row > :first-child").first)
    start_ns, end_ns = map(float, viewer.state["mark"].split(","))
    assert (viewer.state["view"], end_ns - start_ns) == ("timeline", 6_900_000)
