"""Habits of real runtimes that would make runs, steps and findings wrong if they were taken at face value."""

import pytest
from support import Space, Trace
from support.samples import MS, US
from support.scan import by_name


def gpu_space():
    space = Space()
    return space, space.plane("/host:CPU").line("python"), space.plane("/device:GPU:0")


def op(name, correlation, program=1):
    stats = {"hlo_op": name, "hlo_module": f"jit_{program}", "program_id": program}
    return stats | {"correlation_id": correlation, "kernel_details": "regs:1"}


def busy_tpu(space, number=0, *, first=0, lengths=(10 * MS,) * 10):
    plane = space.plane(f"/device:TPU:{number}")
    programs, ops, at = plane.line("XLA Modules"), plane.line("XLA Ops"), first
    for length in lengths:
        programs.event("jit_step(1)", at, length)
        ops.event("fusion.1", at, length)
        at += length
    return space


def codes(overview):
    return [finding["code"] for finding in overview["findings"]]


def test_layers_of_a_command_buffer_are_not_steps(query, tmp_path):
    space, _, gpu = gpu_space()
    stream = gpu.line("Stream #7(Compute)")
    for step in range(5):
        for layer in range(6):
            for position, kernel in enumerate(["gemm", "softmax"]):
                stream.event(kernel, step * 25 * MS + (2 * layer + position) * MS, MS, op("command_buffer", step + 1))
    path = space.write(tmp_path / "h.xplane.pb")
    assert [row["duration_ns"] for row in query("steps", path)["rows"]] == [25 * MS] * 4 + [12 * MS]
    assert by_name(query("ops", path)["rows"], "count") == {"command_buffer": 5}


def test_an_op_that_launches_one_kernel_many_times_runs_once(query, tmp_path):
    space, python, gpu = gpu_space()
    stream = gpu.line("Stream #7(Compute)")
    for run in range(3):
        python.event("GpuExecutable::ExecuteThunks", run * 10 * MS, MS)
        for stage in range(4):
            correlation = 1 + run * 4 + stage
            python.event("cuLaunchKernel", run * 10 * MS + stage * 100 * US, US, {"correlation_id": correlation})
            stream.event("sort_kernel", (run * 10 + 1 + stage) * MS, MS, op("sort.1", correlation))
    path = space.write(tmp_path / "h.xplane.pb")
    assert by_name(query("ops", path)["rows"], "count") == {"sort.1": 3}
    assert query("events", path, q="jit_1(1)", derived=1)["total"] == 3


def test_another_programs_work_does_not_split_a_run(query, tmp_path):
    space, _, gpu = gpu_space()
    stream = gpu.line("Stream #7(Compute)")
    for n in range(25):
        stream.event(f"k{n % 5}", n * 2 * MS, 2 * MS, op(f"f.{n % 5}", n + 1))
    gpu.line("Stream #8(Compute)").event("other", 23 * MS, US, op("copy.1", 100, program=2))
    steps = query("steps", space.write(tmp_path / "h.xplane.pb"))
    assert [row["duration_ns"] for row in steps["rows"]] == [10 * MS] * 5


def test_an_op_on_the_cpu_does_not_make_an_accelerator_look_idle(query, tmp_path):
    space = busy_tpu(Space())
    space.plane("/host:CPU").line("tf_XLAEigen").event("add", MS, US, {"hlo_op": "add", "program_id": 2})
    overview = query("overview", space.write(tmp_path / "h.xplane.pb"))
    assert [device["name"] for device in overview["devices"]] == ["/device:TPU:0", "CPU"]
    assert overview["steps"]["parts"]["compute_ns"] == 10 * MS
    assert codes(overview) == ["hot_op"]


def test_what_a_cut_file_lacks_is_not_idle(query, tmp_path):
    whole = busy_tpu(Space()).encode()
    both = busy_tpu(busy_tpu(Space()), 1).encode()
    path = tmp_path / "h.xplane.pb"
    path.write_bytes(both[: both.rindex(b"XLA Ops") + 60])
    assert len(whole) < path.stat().st_size < len(both)
    overview = query("overview", path)
    cut = overview["devices"][1]
    assert 0 < cut["busy_ns"] < 100 * MS
    assert (cut["idle_ns"], cut["unrecorded_ns"]) == (0, 100 * MS - cut["busy_ns"])
    assert "device_idle" not in codes(overview)


def test_inferred_steps_of_hosts_that_began_recording_apart_are_matched_by_time(query, tmp_path):
    lengths = [10 * MS] * 5 + [14 * MS] + [10 * MS] * 4
    early = busy_tpu(Space(), lengths=lengths).write(tmp_path / "a.xplane.pb")
    late = busy_tpu(Space(), first=20 * MS, lengths=lengths[2:]).write(tmp_path / "b.xplane.pb")
    assert [row["duration_ns"] for row in query("steps", early, late)["rows"]] == lengths


def test_an_op_that_overshoots_its_loop_is_still_inside_it(query, tmp_path):
    space = Space()
    ops = space.plane("/device:TPU:0").line("XLA Ops")
    ops.event("while.1", 0, 10 * MS).event("fusion.1", 10, 10 * MS - 9)
    rows = query("ops", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert by_name(rows, "self_ns") == {"fusion.1": 10 * MS - 9, "while.1": 10}


@pytest.mark.parametrize(
    ("kernel", "category", "activity"),
    [
        ("triton_poi_fused_all_reduce_0", "kernel", "compute"),
        ("ncclDevKernel_AllReduce", "kernel", "communication"),
        ("Memcpy HtoD (Pageable -> Device)", "gpu_memcpy", "copy"),
    ],
)
def test_an_operators_activity_is_that_of_its_work(query, tmp_path, kernel, category, activity):
    trace = Trace()
    trace.span("aten::op", 0, 100 * US, cat="cpu_op")
    trace.launch(kernel, at_ns=10 * US, start_ns=20 * US, duration_ns=MS, category=category)
    assert by_name(query("ops", trace.write(tmp_path / "t.json"))["rows"], "activity") == {"aten::op": activity}


def test_threads_that_share_a_sequence_number_are_told_apart_by_flows(query, tmp_path):
    trace = Trace()
    for tid, (scope, forward, backward) in enumerate(
        [("encoder", "aten::mm", "Mm"), ("decoder", "aten::relu", "Relu")]
    ):
        start, back = (tid + 1) * MS, (tid + 5) * MS
        trace.annotation(scope, start - US, 200 * US, tid=tid + 1)
        trace.span(forward, start, 100 * US, cat="cpu_op", tid=tid + 1, args={"Sequence number": 7})
        trace.span(f"{backward}Backward0", back, 100 * US, cat="cpu_op", tid=9, args={"Sequence number": 7})
        trace.add("s", "fwdbwd", start, cat="fwdbwd", id=tid + 1, tid=tid + 1)
        trace.add("f", "fwdbwd", back, cat="fwdbwd", id=tid + 1, tid=9, bp="e")
    scopes = by_name(query("ops", trace.write(tmp_path / "t.json"))["rows"], "scope")
    assert (scopes["MmBackward0"], scopes["ReluBackward0"]) == ("encoder", "decoder")


@pytest.mark.parametrize(("last_ns", "is_stub"), [(50 * US, True), (9 * MS, False)])
def test_the_step_that_pytorch_opens_as_it_stops_is_left_out(query, tmp_path, last_ns, is_stub):
    trace = Trace()
    trace.step(1, 0, 10 * MS)
    trace.step(2, 10 * MS, last_ns)
    assert query("overview", trace.write(tmp_path / "t.json"))["steps"]["count"] == (1 if is_stub else 2)


@pytest.mark.parametrize("name", ["train_next_batch", "get_samples", "_get_data_sharding"])
def test_functions_that_load_nothing_are_not_input(query, tmp_path, name):
    space, python, _ = gpu_space()
    python.event(f"$train.py:1 {name}", 0, MS)
    assert query("events", space.write(tmp_path / "h.xplane.pb"))["rows"][0]["activity"] == "other"


def test_a_backward_kernels_scope_is_drawn_as_backward(query, tmp_path):
    trace = Trace()
    trace.annotation("encoder", 0, MS)
    for start, name, tid in [(US, "aten::mm", None), (2 * MS, "MmBackward0", 9)]:
        thread = {"tid": tid} if tid else {}
        trace.span(name, start, 100 * US, cat="cpu_op", args={"Sequence number": 7}, **thread)
        trace.launch("gemm", at_ns=start + US, start_ns=start + 50 * US, duration_ns=200 * US, **thread)
    path = trace.write(tmp_path / "t.json")
    scopes = next(track for track in query("timeline", path)["tracks"] if track["name"] == "Framework Name Scope")
    assert [row["name"] for row in query("events", path, track=scopes["id"])["rows"]] == [
        "encoder",
        "backward",
        "encoder",
    ]


def test_a_kernel_that_only_names_matrix_types_uses_no_tensor_cores(query, tmp_path):
    trace = Trace()
    trace.kernel("device_kernel<flash::FlashAttnBwdPostprocessConvertdQ<cute::GMMA::MMA_64x96x16>>", 0, US)
    assert query("kernels", trace.write(tmp_path / "t.json"))["rows"][0]["tensor_core"] == "no"


def test_kernels_find_their_launches_in_any_order_of_ids(query, tmp_path):
    """Two threads launch with ids that fall and interleave, and a driver's call repeats the id of the runtime's."""
    trace, names = Trace(), {}
    for number, correlation in enumerate([90, 7, 2**40, 8, 3, 55]):
        at, tid, args = number * MS, 1 + number % 2, {"correlation": correlation}
        names[f"aten::op{number}"] = (number + 1) * 10 * US
        trace.operator(f"aten::op{number}", at, 100 * US, tid=tid)
        trace.span("cudaLaunchKernel", at + US, 5 * US, cat="cuda_runtime", tid=tid, args=args)
        trace.span("cuLaunchKernel", at + 2 * US, US, cat="cuda_driver", tid=tid, args=args)
        trace.kernel("k", at + 200 * US, (number + 1) * 10 * US, args=args)
    assert by_name(query("ops", trace.write(tmp_path / "h.json"))["rows"], "self_ns") == names
