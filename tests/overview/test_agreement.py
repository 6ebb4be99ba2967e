"""A figure that appears on two pages is the same on both, for generated captures and for every real one."""

from statistics import fmean

import pytest
from support import ROOT, Server, wire
from support.showcase import SESSIONS

GENERATED = ("tpu", "gpu", "torch", "fleet", "leak")
CORPUS = ROOT.parent / "shared/corpus"
PATTERNS = ("*/*.xplane.pb", "*/*trace.json*", "kineto-*/*")
REAL = sorted({path.parent.name for pattern in PATTERNS for path in CORPUS.glob(pattern)}) or ["absent"]


@pytest.fixture(scope="module", params=[*GENERATED, *(name for name in REAL if not name.startswith("broken"))])
def server(request, binary, tmp_path_factory):
    if request.param in GENERATED:
        folder = tmp_path_factory.mktemp(request.param)
        for name, content in SESSIONS[request.param](0).items():
            wire.write_file(folder / name, content)
    else:
        folder = request.getfixturevalue("corpus") / request.param
    started = Server(binary, [folder])
    yield started
    started.stop()


def near(value, rel=1e-6):
    return None if value is None else pytest.approx(value, rel=rel, abs=1e-6)


def pick(row, *keys):
    return {key: row[key] for key in keys}


def op_nodes(node):
    if node["type"] == "op":
        yield node
    for child in node.get("children") or ():
        yield from op_nodes(child)


def test_ops_in_the_overview_the_profile_the_card_the_roofline_and_the_graph(server):
    top, table = server.get("overview")["top_ops"][:3], server.get("ops", limit=3)["rows"]
    keys = ("name", "program_id", "count", "self_ns", "share")
    assert [pick(row, *keys) for row in top] == [pick(row, *keys) for row in table]
    tree = list(op_nodes(server.get("op_profile")["root"])) if table else []
    roofline = server.rows("roofline")
    for row in table:
        key = pick(row, "name", "program_id")
        card = server.get("op", op=row["name"], program_id=row["program_id"], limit=1)
        shared = (*keys, "total_ns", "mean_ns", "p99_ns", "flops", "bytes", "ideal_ns", "lost_ns", "bound")
        assert pick(card, *shared) == pick(row, *shared)
        nodes = [node for node in tree if pick(node, *key) == key]
        assert sum(node["self_ns"] for node in nodes) == near(row["self_ns"])
        if row["ideal_ns"] is not None and row["activity"] != "control":
            points = [point for point in roofline if pick(point, *key) == key]
            for parts in (nodes, points):
                assert sum(part["lost_ns"] or 0 for part in parts) == near(row["lost_ns"])
        if card["in_program"]:
            listed = server.get("hlo", module=row["program_id"] or row["module"], op=row["name"], limit=0)
            assert pick(listed["instruction"], "count", "self_ns") == pick(row, "count", "self_ns")


def test_steps_in_the_overview_on_the_hosts_and_in_a_comparison(server):
    steps = server.get("overview")["steps"]
    lengths = [row["duration_ns"] for row in server.rows("steps")]
    assert len(lengths) == steps["count"]
    if not lengths:
        return
    assert fmean(lengths) == near(steps["mean_ns"])
    assert [row["duration_ns"] for row in server.rows("run")] == near(lengths)
    # A host's figure is a mean over devices, so it is another figure where these mark their own steps.
    hosts = server.rows("hosts")
    if all(row["device_count"] == 1 for row in hosts):
        assert fmean(row["step_ns"] for row in hosts if row["step_ns"] is not None) == near(steps["mean_ns"])


def test_utilisation_in_the_overview_on_the_roofline_and_over_time(server):
    overview, roofline = server.get("overview"), server.get("roofline", limit=1)
    assert pick(overview, "utilization", "coverage") == pick(roofline, "utilization", "coverage")
    run, rows = overview["utilization"], server.rows("utilization")
    if rows:
        curve = server.get("utilization_curve", buckets=7)
        assert [curve[key] for key in ("busy_share", "flops_per_s")] == [
            near(rows[0][key]) for key in ("busy_share", "flops_per_s")
        ]
    if len(rows) == 1:
        found = [rows[0]["busy_share"], rows[0]["flops_per_s"], rows[0]["memory_bytes_per_s"]]
        wanted = overview["active"]["busy_share"], run["flops_per_s"], run["hbm_bytes_per_s"]
        assert found == [near(value, 1e-3) for value in wanted]


def test_communication_in_the_overview_by_collective_and_by_host(server):
    overview, page, hosts = server.get("overview"), server.get("communication"), server.get("hosts")
    exposed = sum(device["communication_ns"] for device in overview["devices"])
    assert (page.get("exposed_ns") or 0) == near(exposed)
    assert sum((row["exposed_ns"] or 0) * row["device_count"] for row in hosts["rows"]) == near(exposed)
    if page["rows"] and sum(row["total_ns"] for row in page["rows"]) > 1.02 * page["total_ns"]:
        assert any("at the same time" in note for note in page["notes"])
    said = [finding["text"] for finding in overview["findings"] if finding["code"] == "straggler"]
    assert said == ([hosts["verdict"]] if hosts["straggler"] else [])


def test_peaks_of_memory_in_their_pages_and_in_a_comparison(server):
    run = server.get("run", limit=0).get("run") or {}
    for allocator in server.get("memory_profile").get("allocators", ()):
        alive = server.rows("allocations", allocator=allocator["id"], group="op")
        assert sum(row["size_bytes"] for row in alive) == allocator["peak_bytes"] or allocator["relative"]
    if run.get("peak_bytes"):
        assert run["peak_bytes"] in [each["peak_bytes"] for each in server.get("memory_profile")["allocators"]]
    plan = server.get("memory_viewer")
    if plan.get("peak_bytes"):
        assert sum(row["size_bytes"] for row in server.rows("buffers")) == plan["peak_bytes"]
        assert run["planned_bytes"] in (plan["peak_bytes"], None)
