"""Collectives that are offloaded, fused, split into groups, or run by other libraries than NCCL."""

import random

import pytest
from support.ranks import MS, US, collective, rank_trace, write_ranks
from support.trace import Trace
from support.xspace import Space

PART, WHOLE, WHOLE_BYTES = "bf16[1024,512]{1,0}", "bf16[8192,512]{1,0}", 8 << 20
STATE = f"(({PART}), {WHOLE}, u32[])"


def core(space, name="/device:TPU:0"):
    line = "Sparse Core Ops" if "SparseCore" in name else "XLA Ops"
    return space.plane(name, device_type_string="TPU v6 Lite").line(line)


def add_op(line, text, category, start_us, duration_us):
    stats = {"hlo_category": category, "program_id": 5}
    line.event(line.plane.metadata(f"%{text}", text.split()[0], stats), start_us * US, duration_us * US)


def add_async(line, name, start_us, done_us, wait_us):
    add_op(line, f"{name}.call-start = {STATE} async-start({PART} %w)", "async-start", start_us, 2)
    add_op(
        line, f"{name}.call-update = {STATE} async-update({STATE} %{name}.call-start)", "async-update", done_us - 1, 1
    )
    add_op(line, f"{name}.call-done = {WHOLE} async-done({STATE} %{name}.call-update)", "async-done", done_us, wait_us)


def add_compute(line, start_us, duration_us):
    add_op(line, f"fusion.1 = {PART} fusion({PART} %a)", "convolution fusion", start_us, duration_us)


def parts(query, path):
    device = query("overview", path)["devices"][0]
    return [device[key] / US for key in ("compute_ns", "communication_ns", "copy_ns")]


GATHER = f"all-gather.1.cloned.1 = {WHOLE} all-gather({PART} %w), replica_groups=[1,8]<=[8]"


@pytest.mark.parametrize("sparse_cores", [1, 2])
def test_a_sparse_core_carries_out_the_tensor_cores_call(query, tmp_path, sparse_cores):
    main = core(space := Space())
    others = [core(space, f"/device:TPU:0 SparseCore {number}") for number in range(sparse_cores)]
    for begin in (0, 2000):
        add_async(main, "all-gather.1.cloned.1", begin, begin + 1003, 1)
        add_compute(main, begin + 2, 1000)
        for sparse in others:
            add_op(sparse, GATHER, "all-gather", begin + 2, 800)
    path = space.write(tmp_path / "h.xplane.pb")
    reply = query("communication", path, peak="interconnect:100G")
    (row,) = reply["rows"]
    assert (reply["total_ns"], reply["exposed_ns"], parts(query, path)) == (2008 * US, 8 * US, [2000, 8, 0])
    assert (row["type"], row["count"], row["group_size"], row["size_bytes"]) == ("all-gather", 2, 8, WHOLE_BYTES)
    assert row["ceiling_share"] == pytest.approx(7 / 8 * WHOLE_BYTES / 800e-6 / 100e9)
    assert_exposed_time_agrees(query, path)


def test_a_sparse_cores_own_collective_is_exposed_only_while_the_tensor_core_is_idle(query, tmp_path):
    add_compute(core(space := Space()), 0, 700)
    add_op(core(space, "/device:TPU:0 SparseCore 0"), GATHER, "all-gather", 0, 1000)
    reply = query("communication", path := space.write(tmp_path / "h.xplane.pb"))
    assert (reply["total_ns"], reply["exposed_ns"]) == (1000 * US, 300 * US)
    assert_exposed_time_agrees(query, path)


def test_neither_preparing_a_collective_nor_awaiting_other_work_is_compute(query, tmp_path):
    main = core(space := Space())
    add_async(main, "prepare_start_all-reduce.cloned.1", 0, 3, 7)
    add_async(main, "gather_offload.2", 10, 113, 50)
    add_compute(main, 12, 100)
    path = space.write(tmp_path / "h.xplane.pb")
    (row,) = query("communication", path)["rows"]
    assert (parts(query, path), row["type"], row["size_bytes"]) == ([100, 10, 53], "other", None)


def test_fusions_get_their_type_size_and_group_size_from_their_shapes(query, tmp_path):
    main = core(space := Space())
    done = f"async-collective-done.3 = {WHOLE} fusion({PART} %x, {WHOLE} %y), kind=kCustom"
    add_op(main, done, "custom fusion", 0, 10)  # its start came before the recording
    add_op(
        main, f"async-collective-start.3 = ({PART}, {WHOLE}, s32[2]{{0}}) fusion({PART} %w)", "custom fusion", 10, 30
    )
    add_compute(main, 40, 100)
    add_op(main, done, "custom fusion", 140, 70)
    add_op(main, f"fusion.635 = {PART} fusion({WHOLE} %g), kind=kCustom", "all-reduce-scatter fusion", 210, 50)
    rows = query("communication", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert [(row["type"], row["size_bytes"], row["group_size"], row["exposed_ns"]) for row in rows] == [
        ("all-gather", WHOLE_BYTES, 8, 110 * US),
        ("reduce-scatter", WHOLE_BYTES, 8, 50 * US),
    ]
    assert [row["bus_bytes_per_s"] for row in rows] == pytest.approx([7 / 8 * WHOLE_BYTES / s for s in (200e-6, 50e-6)])


def test_the_buffers_of_a_ragged_all_to_all_are_not_its_size(query, tmp_path):
    text = f"ragged-all-to-all.1 = {WHOLE} ragged-all-to-all({WHOLE} %x, {WHOLE} %y), replica_groups={{{{0,1}}}}"
    add_op(core(space := Space()), text, "ragged-all-to-all", 0, 100)
    (row,) = query("communication", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert (row["type"], row["size_bytes"], row["bus_bytes_per_s"]) == ("all-to-all", None, None)


def write_pairs(folder, opcode, groups, pairs, end_gap_us, devices_per_host):
    """The second device of each pair starts 300 µs after the first. The second pair runs 100 µs behind the first."""
    spaces = [Space(start_ns=10**18) for _ in range(4 // devices_per_host)]
    for device in range(4):
        line = core(spaces[device // devices_per_host], f"/device:TPU:{device % devices_per_host}")
        pair = next(number for number, members in enumerate(pairs) if device in members)
        late = pairs[pair].index(device)
        for begin in range(100 * pair, 10_000, 2000):
            length = 600 - late * (300 - end_gap_us)
            add_op(line, f"c = {PART} {opcode}({PART} %y), {groups}, channel_id=1", opcode, begin + 300 * late, length)
    for number, space in enumerate(spaces):
        space.write(folder / f"h{number}.xplane.pb")
    return folder


@pytest.mark.parametrize("devices_per_host", [4, 2])
@pytest.mark.parametrize(
    ("groups", "pairs"),
    [
        ("replica_groups={{0,3},{1,2}}", [(0, 3), (1, 2)]),
        ("replica_groups=[2,2]<=[4]", [(0, 1), (2, 3)]),
        ("replica_groups=[2,2]<=[2,2]T(1,0)", [(0, 2), (1, 3)]),
        ("replica_groups=mesh['x'=2,'y'=2] {'x'}", [(0, 2), (1, 3)]),
        ("replica_groups=mesh['x'=4] {'x':(2)2}", [(0, 1), (2, 3)]),
        ("replica_groups=mesh['x'=2,'y'=2], device_ids=(0,3,1,2) {'y'}", [(0, 3), (1, 2)]),
        ("replica_groups=mesh['x'=2,'y'=2], device_ids=([2,2]T(1,0)) {'y'}", [(0, 2), (1, 3)]),
        ("source_target_pairs={{0,2},{2,0},{1,3},{3,1}}", [(0, 2), (1, 3)]),
    ],
)
def test_a_member_waits_only_for_its_own_group(query, tmp_path, groups, pairs, devices_per_host):
    opcode = "collective-permute" if "pairs" in groups else "all-reduce"
    reply = query("communication", write_pairs(tmp_path, opcode, groups, pairs, 200, devices_per_host))
    assert (reply["waiting_ns"], reply["rows"][0]["group_size"], reply["notes"]) == (10 * 300 * US, 2, [])


def test_a_mesh_that_reorders_the_devices_shows_in_the_ends_of_the_calls(query, tmp_path):
    write_pairs(tmp_path, "all-reduce", "replica_groups=[2,2]<=[4]", [(0, 3), (1, 2)], 0, 4)
    assert query("communication", tmp_path)["waiting_ns"] == 10 * 300 * US


@pytest.mark.parametrize(
    "groups",
    ["{{0,1},{", "[2,2]<=[2,2]T(0,0)", "[0,0]<=[0]", "[2,9999999999]<=[4]", "mesh['x'=4] {'x':(0)0}", "mesh['x'=4] {"],
)
def test_malformed_groups_are_unknown(query, tmp_path, groups):
    add_op(core(space := Space()), f"c = {PART} all-reduce({PART} %y), replica_groups={groups}", "all-reduce", 0, 9)
    assert query("communication", space.write(tmp_path / "h.xplane.pb"))["rows"][0]["group_size"] is None


def test_a_real_mesh_of_two_by_two(query, corpus):
    reply = query("communication", corpus.parent / "cases/jax-mesh-2x2", q="all-reduce.22")
    assert (reply["rows"][0]["waiting_ns"], reply["notes"]) == (pytest.approx(404 * MS, rel=0.01), [])


@pytest.mark.parametrize("files", [1, 4])
def test_sizes_that_only_the_range_around_the_launch_states(query, tmp_path, files):
    traces = [rank_trace(rank, 4) for rank in range(files)]
    calls = [("all_to_all", "SendRecv", 100), ("all_to_all", "SendRecv", 300), ("_all_gather_base", "AllGather", 50)]
    for trace in traces:
        for number, (name, kernel, elements) in enumerate(calls):
            shapes = {"Input Dims": [[elements]], "Input type": ["float"]}
            trace.span(f"nccl:{name}", number * MS, 20 * US, cat="user_annotation", args=shapes)
            trace.launch(
                f"ncclKernel_{kernel}", at_ns=number * MS + US, start_ns=number * MS + 30 * US, duration_ns=100 * US
            )
    rows = query("communication", write_ranks(tmp_path, traces))["rows"]
    assert [(row["type"], row["size_bytes"]) for row in rows] == [("all-to-all", 800), ("all-gather", 800)]


@pytest.mark.parametrize(
    ("category", "name", "expected"),
    [
        ("kernel", "void c10d::symmetric_memory::barrier_kernel(unsigned int**, int)", "barrier"),
        ("kernel", "c10d::symmetric_memory::wait_signal_kernel(unsigned int**, int)", "recv"),
        ("kernel", "void userbuffers_fp16_sum_inplace_gpu_rr_rs_oop<8>(int)", "reduce-scatter"),
        ("kernel", "void userbuffers_fp16_sum_inplace_gpu_mc_ag<8>(int)", "all-gather"),
        ("kernel", "kuserbuffers_pushsend(int*)", "send"),
        ("kernel", "barrier_kernel(unsigned int**, int, int, int, unsigned long)", "barrier"),
        ("kernel", "void c10d::(anonymous namespace)::two_shot_all_reduce_kernel<float>(float*)", "all-reduce"),
        ("kernel", "void (anonymous namespace)::multimem_one_shot_reduce_kernel<float, 16>(float*)", "reduce"),
        ("kernel", "void barrier_on_stream_kernel_threadgroup<(threadgroup_t)1>(int, int)", "barrier"),
        ("kernel", "void hybrid_ep::combine_kernel<10>(int)", "all-to-all"),
        ("kernel", "void tensorrt_llm::kernels::moe_comm::moeA2ADispatchKernel<8>(int)", "all-to-all"),
        ("kernel", "void tensorrt_llm::kernels::MNNVLAllReduceKernel<8>(int)", "all-reduce"),
        ("kernel", "EpDispatchIntraNodeKernel_bf16", "all-to-all"),
        ("collective_comm", "allreduce", "all-reduce"),
        ("hpu_op", "hcclAllGather", "all-gather"),
    ],
)
def test_collectives_of_other_libraries(query, tmp_path, category, name, expected):
    trace = Trace()
    trace.kernel("GEMM", 0, 40 * US, category="hpu_op")
    trace.kernel(name, 0, 100 * US, stream=9, category=category)
    (row,) = query("communication", trace.write(tmp_path / "h.pt.trace.json"))["rows"]
    assert (row["type"], row["total_ns"], row["exposed_ns"]) == (expected, 100 * US, 60 * US)


@pytest.mark.parametrize(
    "name", ["small_gather_kernel(int)", "SmallReduceKernel", "truncClamp(float*)", "barrier_kernel(int*)"]
)
def test_a_collectives_name_in_the_middle_of_a_word_is_compute(query, tmp_path, name):
    trace = Trace()
    trace.kernel(name, 0, 100 * US)
    assert parts(query, trace.write(tmp_path / "h.pt.trace.json")) == [100, 0, 0]


def test_a_megacore_fusion_does_not_hide_its_own_collective(query, tmp_path):
    main = core(space := Space())
    add_op(main, f"fusion.606 = {PART} fusion({PART} %a), kind=kCustom", "megacore fusion", 0, 1000)
    add_compute(main, 10, 400)
    add_op(main, f"fusion.6.in_megacore_fusion = {PART} fusion({WHOLE} %g)", "all-reduce-scatter fusion", 410, 500)
    path = space.write(tmp_path / "h.xplane.pb")
    assert parts(query, path) == [500, 500, 0]
    assert_exposed_time_agrees(query, path)


def test_replica_groups_may_have_spaces(query, tmp_path):
    text = f"all-reduce.1 = {PART} all-reduce({PART} %g), replica_groups={{{{0, 2}}, {{1, 3}}}}, to_apply=%add"
    add_op(core(space := Space()), text, "all-reduce", 0, 100)
    assert query("communication", space.write(tmp_path / "h.xplane.pb"))["rows"][0]["group_size"] == 2


def test_intels_host_calls_are_no_device_work(query, tmp_path):
    trace = Trace()
    trace.kernel("gemm", 0, 40 * US)
    trace.span("xccl::allreduce", 0, 10 * US, cat="collective_comm")
    trace.span("zeEventHostSynchronize", 10 * US, 30 * US, cat="xpu_sync", pid=-1, args={"correlation": 1})
    path = trace.write(tmp_path / "h.pt.trace.json")
    activities = {row["name"]: row["activity"] for row in query("events", path)["rows"]}
    assert activities == {"gemm": "compute", "xccl::allreduce": "communication", "zeEventHostSynchronize": "sync"}
    assert len(query("overview", path)["devices"]) == 1


def assert_exposed_time_agrees(query, path):
    reply = query("communication", path)
    in_overview = sum(device["communication_ns"] for device in query("overview", path)["devices"])
    assert reply["exposed_ns"] == pytest.approx(in_overview, rel=1e-6)
    assert all(0 <= each["exposed_ns"] <= each["total_ns"] for each in [reply, *reply["rows"], *reply["steps"]])


@pytest.mark.parametrize("seed", range(3))
def test_the_overview_agrees_on_exposed_time(query, tmp_path, seed):
    dice, trace = random.Random(seed), Trace()
    for stream in range(40):
        start, length = dice.randrange(1000) * US, dice.randrange(1, 80) * US
        name, category = dice.choice([("gemm", "kernel"), ("memcpy128", "kernel"), ("Memcpy DtoD", "gpu_memcpy")])
        trace.kernel(name, start, length, stream=100 + stream, category=category)
        collective(trace, stream * 25 * US, stream * 25 * US + dice.randrange(1, 25) * US)
    assert_exposed_time_agrees(query, trace.write(tmp_path / "h.pt.trace.json"))


@pytest.mark.parametrize(
    "capture",
    ["corpus/kineto-v100-dlrm-8rank-nccl", "corpus/kineto-cpu-only", "cases/torch-ddp-late-rank", "cases/jax-mesh-2x2"],
)
def test_the_overview_of_a_real_run_agrees_on_exposed_time(query, corpus, capture):
    assert_exposed_time_agrees(query, corpus.parent / capture)
