"""Hidden, exposed and waiting time, sizes and bandwidths, and instances."""

import random

import pytest
from support.fleet import Fleet
from support.ranks import MS, US, collective, group_args, rank_trace, write_ranks
from support.trace import Trace
from support.xspace import Space

TIMES = ("total_ns", "hidden_ns", "exposed_ns", "waiting_ns", "moving_ns")
ARRAY, ARRAY_BYTES = "f32[1024,256]{1,0}", 1 << 20


def times(reply):
    return [None if reply[key] is None else reply[key] / US for key in TIMES]


def add_op(line, name, start_us, duration_us, call, category, result=ARRAY):
    stats = {"hlo_category": category, "program_id": 5}
    line.event(line.plane.metadata(f"%{name} = {result} {call}", name, stats), start_us * US, duration_us * US)


def tpu_ops(space, number=0):
    return space.plane(f"/device:TPU:{number}", device_type_string="TPU v4").line("XLA Ops")


@pytest.fixture
def two_ranks(tmp_path):
    """In each of two steps, rank 0 starts at 100 µs and rank 1 at 400 µs, or 600 in the second. Both end at 1 ms."""
    traces = [rank_trace(rank, 2) for rank in range(2)]
    for step in range(2):
        for rank, trace in enumerate(traces):
            begin = step * 2 * MS
            trace.step(step, begin, 2 * MS)
            trace.kernel("gemm", begin, 250 * US)
            trace.kernel("Memcpy DtoD", begin + 700 * US, 100 * US, stream=9, category="gpu_memcpy")
            collective(trace, begin + (400 + 200 * step if rank else 100) * US, begin + MS, group_args("0", [0, 1]))
    return write_ranks(tmp_path, traces)


def test_times_by_run_step_and_collective(query, two_ranks):
    reply = query("communication", two_ranks, peak="interconnect:10G")
    (row,) = reply["rows"]
    assert times(reply) == times(row) == [2800, 300, 2500, 800, 2000]
    assert [times(step) for step in reply["steps"]] == [[750, 75, 675, 150, 600], [650, 75, 575, 250, 400]]
    assert query("communication", two_ranks, group="step")["rows"] == reply["steps"]
    assert (row["type"], row["group_size"], row["size_bytes"], row["count"]) == ("all-reduce", 2, 4 << 20, 4)
    assert (row["p50_ns"], row["p99_ns"], row["longest_wait_ns"]) == (600 * US, 900 * US, 500 * US)
    rate = 4 * (4 << 20) / 2e-3
    assert (row["bus_bytes_per_s"], row["ceiling_share"]) == pytest.approx((rate, rate / 10e9))


def test_a_host_alone_still_waits_for_the_others_and_a_range_cuts_the_totals(query, two_ranks):
    assert times(query("communication", two_ranks, host="rank0")) == [1800, 300, 1500, 800, 1000]
    assert times(query("communication", two_ranks, start_ns=200 * US, end_ns=500 * US)) == [400, 50, 350, 200, 200]
    alone = query("communication", two_ranks / "rank0.pt.trace.json")
    assert times(alone) == [1800, 300, 1500, None, None] and "No other member" in alone["notes"][0]


def test_instances_and_their_members(query, two_ranks):
    key = query("communication", two_ranks)["rows"][0]["id"]
    worst = query("collective", two_ranks, id=key, sort="-waiting_ns")["rows"][0]
    fields = [worst[name] for name in ("instance", "step", "start_ns", "waiting_ns", "moving_ns", "last_host")]
    assert fields == [2, "ProfilerStep#1", 2100 * US, 500 * US, 400 * US, "rank1"]
    assert query("collective", two_ranks, id=key, start_ns=2 * MS)["rows"] == [worst]
    members = query("collective", two_ranks, id=key, instance=2)["rows"]
    assert [(row["host"], row["start_ns"], row["waiting_ns"]) for row in members] == [
        ("rank0", 2100 * US, 500 * US),
        ("rank1", 2600 * US, 0),
    ]
    assert "no instance 3" in query.error("collective", two_ranks, id=key, instance=3)
    assert "no collective" in query.error("collective", two_ranks, id="0" * 16)
    assert "not a collective's id" in query.error("collective", two_ranks, id="all-reduce")


@pytest.mark.parametrize("seed", range(4))
def test_totals_agree_with_counting_microseconds(query, tmp_path, seed):
    dice, trace, busy = random.Random(seed), Trace(), {"nccl": set(), "gemm": set()}
    for stream in range(60):
        name, start, length = dice.choice(list(busy)), dice.randrange(1000) if stream else 0, dice.randrange(60)
        trace.kernel(name, start * US, length * US, stream=stream)
        busy[name] |= set(range(start, start + length))
    path, window = trace.write(tmp_path / "h.pt.trace.json"), set(range(300, 700))
    for params, within in (({}, busy["nccl"]), ({"start_ns": 300 * US, "end_ns": 700 * US}, busy["nccl"] & window)):
        reply = query("communication", path, **params)
        assert (reply["total_ns"], reply["exposed_ns"]) == (len(within) * US, len(within - busy["gemm"]) * US)


def test_async_pairs_that_cross_each_other(query, tmp_path):
    space, groups = Space(), "replica_groups={{0,1,2,3}}"
    ops = tpu_ops(space)
    whole = "f32[4096,256]{1,0}"
    add_op(ops, "ag", 0, 5, f"all-gather-start({ARRAY} %x), {groups}", "all-gather-start", f"({ARRAY}, {whole})")
    add_op(ops, "ar", 5, 5, f"all-reduce-start({ARRAY} %y), {groups}", "all-reduce-start")
    add_op(ops, "fusion", 10, 100, f"fusion({ARRAY} %x)", "loop fusion")
    add_op(ops, "ar-done", 110, 1, f"all-reduce-done({ARRAY} %ar)", "all-reduce-done")
    add_op(ops, "ag-done", 111, 89, f"all-gather-done(({ARRAY}, {whole}) %ag)", "all-gather-done", whole)
    reply = query("communication", space.write(tmp_path / "h.xplane.pb"))
    gather, reduce = reply["rows"]
    assert [times(each)[:3] for each in (reply, gather, reduce)] == [[200, 100, 100], [200, 106, 94], [106, 100, 6]]
    assert (gather["name"], gather["size_bytes"], reduce["size_bytes"]) == ("ag", 4 * ARRAY_BYTES, ARRAY_BYTES)
    # The all-reduce was over before anything asked, so nothing says how fast it was.
    assert (gather["bus_bytes_per_s"], reduce["bus_bytes_per_s"]) == (pytest.approx(3 * ARRAY_BYTES / 200e-6), None)


def test_a_slow_host_that_asks_late_for_a_finished_transfer_keeps_its_clock(query, tmp_path):
    for host in range(2):
        ops = tpu_ops(space := Space(start_ns=10**18))
        for begin in range(0, 50_000, 5000):
            add_op(ops, "ar", begin, 1, f"all-reduce-start({ARRAY} %y)", "all-reduce-start")
            add_op(ops, "ar-done", begin + 1000 + 700 * host, 1, f"all-reduce-done({ARRAY} %ar)", "all-reduce-done")
        space.write(tmp_path / f"h{host}.xplane.pb")
    assert [row["clock_offset_ns"] for row in query("hosts", tmp_path)["rows"]] == [0, 0]


def test_sends_and_receives_between_slices(query, tmp_path):
    rest = 'is_host_transfer=true, frontend_attributes={_xla_host_transfer_handler_name="xla_megascale_runtime"}'
    for host in range(2):
        ops, parts = tpu_ops(space := Space(start_ns=10**18)), f"({ARRAY}, u32[], token[])"
        begin = 300 * host
        add_op(ops, "recv.1", begin, 2, f"recv(token[] %t), {rest}", "host recv", parts)
        add_op(ops, "send.2", begin + 2, 2, f"send({ARRAY} %x, token[] %t), {rest}", "host send", parts)
        add_op(ops, "fusion", begin + 4, 96, f"fusion({ARRAY} %x)", "loop fusion")
        add_op(ops, "send-done.2", begin + 100, 10, f"send-done({parts} %send.2), {rest}", "host send-done", "token[]")
        add_op(ops, "recv-done.1", begin + 110, 690 - begin, f"recv-done({parts} %recv.1), {rest}", "host recv-done")
        add_op(ops, "send.9", 900, 50, f"send({ARRAY} %x, token[] %t), is_host_transfer=true", "host send", parts)
        space.write(tmp_path / f"h{host}.xplane.pb")
    receive, send = query("communication", tmp_path, peak="dcn:10G")["rows"]
    assert [(row["type"], row["link"], row["size_bytes"]) for row in (receive, send)] == [
        ("recv", "dcn", ARRAY_BYTES),
        ("send", "dcn", ARRAY_BYTES),
    ]
    assert (times(receive), receive["ceiling_share"]) == (
        [1300, 216, 1084, 300, 1000],
        pytest.approx(ARRAY_BYTES / 5e6),
    )


@pytest.mark.parametrize(
    ("groups", "members"), [("{{0,1},{2,3}}", 2), ("[2,2]<=[4]", 2), ("{{0,1}}", 2), ("{{0,1,2,3}}", 4)]
)
def test_groups_that_do_not_meet_neither_wait_for_each_other_nor_set_clocks(query, tmp_path, groups, members):
    """The second host runs 300 µs behind the first, in a collective that lasts 500 µs."""
    for host in range(2):
        space = Space(start_ns=10**18)
        for ops in (tpu_ops(space, 0), tpu_ops(space, 1)):
            for begin in range(300 * host, 20_000, 2000):
                add_op(ops, "ar", begin, 500, f"all-reduce({ARRAY} %y), replica_groups={groups}", "all-reduce")
        space.write(tmp_path / f"h{host}.xplane.pb")
    (row,) = query("communication", tmp_path)["rows"]
    assert {each["members"] for each in query("collective", tmp_path, id=row["id"])["rows"]} == {members}
    offset = query("hosts", tmp_path)["rows"][1]["clock_offset_ns"]
    assert (row["waiting_ns"], offset) == (0, -300 * US if members == 4 else 0)


def test_the_bus_rate_is_held_against_the_chips_links(query, tmp_path):
    Fleet(hosts=2, steps=3, layers=1, slow_input={1: 5 * MS}).write(tmp_path)
    (row,) = query("communication", tmp_path)["rows"]
    # Moving takes 500 to 590 µs, however long the wait before it.
    assert 2 * 7 / 8 * (16 << 20) / 590e-6 < row["bus_bytes_per_s"] < 2 * 7 / 8 * (16 << 20) / 500e-6
    assert row["ceiling_share"] == pytest.approx(row["bus_bytes_per_s"] / row["ceiling_bytes_per_s"])


@pytest.mark.parametrize(
    ("machines", "members", "link", "ceiling", "at_least"),
    [
        (["a", "a"], 2, "interconnect", 450e9, []),
        (["a", "b"], 2, "dcn", None, []),
        ([None, None], 16, "dcn", None, ["waiting_ns", "longest_wait_ns", "bus_bytes_per_s"]),
        ([None, None], 2, None, 450e9, ["ceiling_share"]),
        (["a", "a"], 4, None, 450e9, ["waiting_ns", "longest_wait_ns", "bus_bytes_per_s", "ceiling_share"]),
    ],
)
def test_a_group_that_spans_nodes_is_not_held_against_a_nodes_links(
    query, tmp_path, machines, members, link, ceiling, at_least
):
    traces = [rank_trace(rank, members) for rank in range(2)]
    for trace, machine in zip(traces, machines, strict=True):
        trace.header |= {"host_name": machine} if machine else {}
        collective(trace, 0, MS, group_args("0", list(range(members))))
    (row,) = query("communication", write_ranks(tmp_path, traces), chip="h100-sxm")["rows"]
    assert (row["link"], row["ceiling_bytes_per_s"], row["at_least"]) == (link, ceiling, at_least)
    (row,) = query("communication", tmp_path, chip="h100-sxm", peak="dcn:50G")["rows"]
    assert row["ceiling_bytes_per_s"] == (ceiling or 50e9)


@pytest.mark.parametrize(("members", "bounds"), [(2, ([], [])), (4, (["waiting_ns"], ["moving_ns"]))])
def test_missing_members_make_the_totals_and_the_steps_bounds(query, tmp_path, members, bounds):
    traces = [rank_trace(rank, members) for rank in range(2)]
    for trace in traces:
        trace.step(0, 0, 2 * MS)
        collective(trace, 0, MS, group_args("0", list(range(members))))
    reply = query("communication", write_ranks(tmp_path, traces))
    (step,) = reply["steps"]
    assert (reply["at_least"], reply["at_most"]) == (step["at_least"], step["at_most"]) == bounds
    assert reply["rows"][0]["at_most"] == bounds[1]


def test_a_capture_without_collectives_says_what_to_record(query, tmp_path):
    trace = Trace()
    trace.kernel("gemm", 0, US)
    path = trace.write(tmp_path / "h.pt.trace.json")
    reply = query("communication", path)
    assert reply["total_ns"] == 0 and "ProfilerActivity.CUDA" in reply["unavailable"]
    assert "There is one host" in query("hosts", path)["verdict"]


@pytest.mark.parametrize("seed", range(5))
def test_absurd_times_and_sizes_on_several_ranks(query, tmp_path, seed):
    dice, traces = random.Random(seed), [rank_trace(rank, 1 << (11 * seed)) for rank in range(3)]
    numbers = [0, 1, US, 10**9, 10**13, 10**15 - 1, 10**15]
    for trace in traces:
        for step in range(12):
            start = dice.choice(numbers) * dice.choice([-1, 1])
            args = {
                **group_args("g", [0, 1]),
                "In msg nelems": 10 ** dice.randrange(40),
                "Group size": dice.choice(numbers),
            }
            collective(trace, start, start + dice.choice(numbers), dice.choice([args, None]))
            trace.step(step, start, dice.choice(numbers))
    write_ranks(tmp_path, traces)
    if query.attempt("hosts", tmp_path).returncode:
        assert "more than 40 days" in query.error("hosts", tmp_path)
        return
    reply = query("communication", tmp_path)
    assert 0 <= (reply["waiting_ns"] or 0) <= reply["total_ns"] and 0 <= reply["exposed_ns"] <= reply["total_ns"]
    key = reply["rows"][0]["id"]
    first = query("collective", tmp_path, id=key)["rows"][0]
    assert query("collective", tmp_path, id=key, instance=first["instance"])["total"] == first["members"]
    assert len(query("heat_map", tmp_path)["rows"]) == len(query("overview", tmp_path)["devices"]) == 3


@pytest.mark.parametrize(
    ("capture", "expected"),
    [
        ("kineto-rocm-mi300-resnet-rccl", ("all-reduce", 8, 17_632_384)),  # from the operator around the launch
        ("kineto-v100-dlrm-8rank-nccl", ("all-reduce", 8, 1_576_964)),  # from the range around it, and who took part
        ("jax-cpu-2host", ("all-reduce", 2, 786_432)),  # from the HLO
        ("kineto-h800-deepseek-train", ("all-to-all", None, None)),
        ("kineto-cpu-only", ("all-reduce", None, 8_329_644)),
    ],
)
def test_real_collectives_are_described(query, corpus, capture, expected):
    rows = query("communication", corpus / capture)["rows"]
    assert expected in [(row["type"], row["group_size"], row["size_bytes"]) for row in rows]
