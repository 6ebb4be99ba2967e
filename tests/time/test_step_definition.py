"""A step is one turn of the user's loop, from its start to the next one's, measured where the work runs."""

import itertools
import random

import pytest
from support import Space, Trace
from support.samples import MS, US
from support.scan import PARTS, ps


@pytest.fixture
def lengths(query):
    """lengths(path) gives the steps' durations, after checking that the steps tile and that their parts add up."""

    def measure(path):
        rows = query("steps", path)["rows"]
        for row, following in itertools.pairwise(rows):
            assert ps(row["start_ns"]) + ps(row["duration_ns"]) == ps(following["start_ns"])
        for row in rows:
            assert sum(ps(row[part]) for part in PARTS) == ps(row["duration_ns"])
            assert min(row[part] for part in PARTS) >= 0
        return [row["duration_ns"] for row in rows]

    return measure


class Tpu:
    """A TPU's plane, which has an event on its Steps line for each run of a program."""

    def __init__(self, space, number=0):
        plane = space.plane(f"/device:TPU:{number}")
        self.steps, self.runs, self.ops = (plane.line(name) for name in ("Steps", "XLA Modules", "XLA Ops"))
        self.count = 0

    def run(self, program, start_ns, duration_ns, group=None, link=None):
        self.steps.event(str(self.count), start_ns, duration_ns, group)
        self.runs.event(program, start_ns, duration_ns, link)
        self.ops.event("fusion.1", start_ns, duration_ns)
        self.count += 1


def mark(line, number, start_ns, duration_ns, name="train"):
    line.event(name, start_ns, duration_ns, {"_r": 1, "step_num": number})


def test_a_loader_before_the_marker_begins_the_step(query, lengths, tmp_path):
    trace = Trace()
    for step in range(4):
        trace.annotation("load_batch", step * 85 * MS, 50 * MS)
        trace.step(step, (step * 85 + 50) * MS, 35 * MS)
        trace.operator("aten::mm", (step * 85 + 50) * MS, 35 * MS)
    path = trace.write(tmp_path / "h.pt.trace.json")
    assert lengths(path) == [85 * MS] * 4
    assert [row["input_ns"] for row in query("steps", path)["rows"]] == [50 * MS] * 4


def test_a_checkpoint_between_markers_ends_the_step_before_it(lengths, tmp_path):
    trace = Trace()
    for step, start in enumerate([0, 10, 50, 60]):
        trace.step(step, start * MS, 10 * MS)
        trace.operator("aten::mm", start * MS, 10 * MS)
    trace.annotation("save", 20 * MS, 30 * MS)
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [10 * MS, 40 * MS, 10 * MS, 10 * MS]


def test_markers_of_a_background_thread_are_no_steps(lengths, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    python, loader = host.line("python"), host.line("loader")
    for step in range(4):
        mark(python, step, step * 10 * MS, 6 * MS)
        mark(loader, step, (step * 10 + 7) * MS, 2 * MS, "fetch")
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [10 * MS] * 3 + [6 * MS]


def queued_run(steps=6, recorded=6, backlog=0):
    """The host takes 1 ms to launch each step's two kernels, and the GPU 10 ms to run them."""
    trace = Trace()
    for number in range(2 * backlog):
        trace.kernel("gemm", number * 5 * MS, 5 * MS)
    for step in range(steps):
        trace.step(step, step * MS, MS)
    for number in range(round(2 * recorded)):
        trace.launch("gemm", at_ns=number * 500 * US, start_ns=(2 * backlog + number) * 5 * MS, duration_ns=5 * MS)
    return trace


@pytest.mark.parametrize("backlog", [0, 3])
def test_a_gpu_that_is_behind_times_the_steps(lengths, tmp_path, backlog):
    assert lengths(queued_run(backlog=backlog).write(tmp_path / "h.pt.trace.json")) == [10 * MS] * 6


@pytest.mark.parametrize("recorded", [3, 3.5])
def test_markers_whose_work_was_not_recorded_are_left_out(lengths, tmp_path, recorded):
    assert lengths(queued_run(recorded=recorded).write(tmp_path / "h.pt.trace.json")) == [10 * MS] * 3


def test_work_on_a_side_stream_does_not_move_the_steps(lengths, tmp_path):
    trace = queued_run()
    trace.launch("Memcpy DtoH", at_ns=1200 * US, start_ns=2 * MS, duration_ns=45 * MS, stream=9, category="gpu_memcpy")
    trace.launch("Memcpy HtoD", at_ns=4200 * US, start_ns=5 * MS, duration_ns=MS, stream=10, category="gpu_memcpy")
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [10 * MS] * 6


@pytest.mark.parametrize("stub_ns", [50 * US, 70 * MS])
def test_pytorchs_closing_stub_is_no_step_even_if_it_waits(lengths, tmp_path, stub_ns):
    trace = queued_run()
    trace.step(6, 6 * MS, stub_ns)
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [10 * MS] * 6


def test_a_fast_last_step_is_no_stub(lengths, tmp_path):
    trace = Trace()
    for step, (start, length) in enumerate([(0, 500), (500, 10)]):
        trace.step(step, start * MS, length * MS)
        trace.operator("aten::mm", start * MS, length * MS)
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [500 * MS, 10 * MS]


@pytest.mark.parametrize("evidence", ["group_id", "step_name", "links", "calls", "order", "no markers"])
@pytest.mark.parametrize("turn_ns", [MS, 10 * MS])
def test_several_programs_make_one_step_on_a_tpu(lengths, tmp_path, evidence, turn_ns):
    """With turns of 1 ms, the host runs ahead. A link passes through a thread of the runtime."""
    space = Space()
    tpu, host = Tpu(space), space.plane("/host:CPU")
    python, runtime = host.line("python"), host.line("runtime")
    for step in range(5):
        if evidence in ("links", "calls", "order"):
            mark(python, step, step * turn_ns, turn_ns)
        for place, (name, start, length) in enumerate(
            [("split", 0, 1), ("grad", 1, 4), ("grad", 5, 4), ("update", 9, 1)]
        ):
            number, at_ns, start_ns = 4 * step + place, step * turn_ns + place * 10 * US, (step * 10 + start) * MS
            if evidence == "links":
                python.event("Execute", at_ns, US, {"_pt": 7, "_p": number})
                runtime.event("Issue", start_ns, 3 * US, {"_ct": 7, "_c": number})
                runtime.event("DoEnqueueProgram", start_ns + US, US, {"_pt": 12, "_p": number})
            if evidence == "calls":
                python.event(f"PjitFunction({name})", at_ns, US)
            group = {"group_id": {"group_id": step}, "step_name": {"step_name": f"train {step}"}}.get(evidence)
            link = {"_ct": 12, "_c": number} if evidence == "links" else None
            tpu.run(f"jit_{name}(1)", start_ns, length * MS, group, link)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [10 * MS] * 5


def test_a_program_that_runs_every_few_steps_is_no_update(lengths, tmp_path):
    space = Space()
    tpu = Tpu(space)
    for first in range(0, 75, 25):
        tpu.run("jit_train(1)", first * MS, 10 * MS)
        tpu.run("jit_train(1)", (first + 10) * MS, 10 * MS)
        tpu.run("jit_evaluate(2)", (first + 20) * MS, 5 * MS)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [10 * MS, 15 * MS] * 3


def stalling_steps(space, first, late_ns=0, device=0):
    """Adds the turns from `first` to 9 of a loop whose turn 5 stalls, numbered from 0."""
    tpu = Tpu(space, device)
    for turn in range(first, 10):
        tpu.run("jit_train(1)", (10 * turn + 30 * (turn > 5)) * MS + late_ns, (40 if turn == 5 else 10) * MS)
    return space


@pytest.mark.parametrize("firsts", [(0, 2), (3, 0), (0, 0)])
def test_hosts_that_count_from_different_turns_are_matched_by_time(query, lengths, tmp_path, firsts):
    for rank, first in enumerate(firsts):
        stalling_steps(Space(), first, rank * MS).write(tmp_path / f"h{rank}.xplane.pb")
    assert lengths(tmp_path) == [10 * MS] * 5 + [40 * MS] + [10 * MS] * 4
    assert len(query("heat_map", tmp_path)["columns"]) == 10


@pytest.mark.parametrize("late_ns", [17 * MS, 900 * MS])
def test_names_match_the_steps_of_a_host_whose_clock_is_wrong(lengths, tmp_path, late_ns):
    for rank in range(2):
        stalling_steps(Space(), 0, rank * late_ns).write(tmp_path / f"h{rank}.xplane.pb")
    assert lengths(tmp_path) == [10 * MS] * 5 + [40 * MS] + [10 * MS] * 4


def test_devices_that_count_from_different_turns_are_matched_by_time(lengths, tmp_path):
    space = stalling_steps(stalling_steps(Space(), 2), 0, device=1)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [10 * MS] * 5 + [40 * MS] + [10 * MS] * 4


@pytest.mark.parametrize(("batches", "optimizers"), [(4, 1), (1, 1), (1, 2)])
def test_unmarked_pytorch_steps_follow_the_rarer_of_loader_and_optimizer(lengths, tmp_path, batches, optimizers):
    trace, at = Trace(), 0
    loader = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
    for name in ([loader] * batches + ["Optimizer.step#Adam.step"] * optimizers) * 5:
        trace.annotation(name, at, MS if name == loader else 10 * MS)
        trace.operator("aten::mm", at + MS, 9 * MS)
        at += 10 * MS
    trace.annotation(loader, at, 10 * US)
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [(batches + optimizers) * 10 * MS] * 5


@pytest.mark.parametrize(("passes", "expected"), [(1, []), (3, [7 * MS] * 3)])
def test_the_layers_of_a_compiled_model_are_no_steps(query, tmp_path, passes, expected):
    trace = Trace()
    for number, graph in enumerate((["embed"] + ["layer"] * 5 + ["head"]) * passes):
        trace.annotation(f"## Call CompiledFxGraph {graph} ##", number * MS, MS)
        trace.operator("aten::mm", number * MS, MS)
    steps = query("overview", trace.write(tmp_path / "h.pt.trace.json"))["steps"]
    assert [row["duration_ns"] for row in steps["rows"]] == expected


@pytest.mark.parametrize("seed", range(6))
def test_the_steps_of_a_random_loop_add_up_to_its_wall_time(lengths, tmp_path, seed):
    """The host launches on two GPUs, sometimes waits for them, and sometimes pauses between its markers."""
    dice, trace, host_ns, free_ns = random.Random(seed), Trace(), 0, [0, 0]
    for step in range(12):
        start_ns = host_ns = host_ns + (dice.choice([0, 0, 8 * MS]) if step else 0)
        for device in [0, 1] * 3:
            host_ns += dice.randint(20, 200) * US
            begin_ns, duration_ns = max(host_ns + 5 * US, free_ns[device]), dice.randint(500, 1500) * US
            trace.launch("gemm", at_ns=host_ns, start_ns=begin_ns, duration_ns=duration_ns, device=device)
            free_ns[device] = begin_ns + duration_ns
        host_ns = max(free_ns) if dice.random() < 0.2 else host_ns + 20 * US
        trace.step(step, start_ns, host_ns - start_ns)
    found = lengths(trace.write(tmp_path / "h.pt.trace.json"))
    assert (len(found), sum(found)) == (12, max(free_ns))


@pytest.mark.parametrize(
    ("capture", "count", "mean_ms"),
    [
        ("cases/jax-mlp", 20, 38.8),
        ("cases/jax-mlp-loader-outside-step", 20, 85.5),
        ("cases/jax-accumulation", 20, 150),
        ("cases/torch-accumulation-unmarked", 6, 242),
        ("corpus/kineto-h800-deepseek-train", 1, 129.5),
        ("corpus/kineto-rocm-mi250-toy", 1, 9.3),
        ("corpus/kineto-rocm-mi300-resnet-rccl", 3, 18.84),
        ("corpus/tpu-v6e-4chip-inference", 100, 784.1),
    ],
)
def test_the_steps_of_real_captures(lengths, corpus, capture, count, mean_ms):
    found = lengths(corpus.parent / capture)
    assert (len(found), sum(found) / len(found)) == (count, pytest.approx(mean_ms * MS, rel=0.005))


def test_a_real_loader_outside_the_marker_is_input(query, corpus):
    steps = query("overview", corpus.parent / "cases/jax-mlp-loader-outside-step")["steps"]
    assert steps["parts"]["input_ns"] == pytest.approx(50 * MS, rel=0.01)


def test_a_real_forward_pass_has_no_steps(query, corpus):
    assert query("overview", corpus.parent / "cases/mi300-vllm-graph-capture")["steps"]["count"] == 0


def test_the_markers_of_an_evaluation_are_no_steps(lengths, tmp_path):
    space = Space()
    python = space.plane("/host:CPU").line("python")
    for number, name in enumerate(["train", "train", "eval", "eval", "train"]):
        mark(python, number, number * MS, MS, name)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [MS, 3 * MS, MS]


@pytest.mark.parametrize(("name", "count"), [("iteration", 4), ("layer", 0)])
def test_numbered_annotations_are_steps_if_named_so(query, tmp_path, name, count):
    trace = Trace()
    for number in range(4):
        trace.annotation(f"{name}_{number}", number * MS, MS)
        trace.operator("aten::mm", number * MS, MS)
    assert query("overview", trace.write(tmp_path / "h.pt.trace.json"))["steps"]["count"] == count


def test_the_first_step_on_a_device_includes_its_loader(lengths, tmp_path):
    space = Space()
    tpu, python = Tpu(space), space.plane("/host:CPU").line("python")
    for step in range(3):
        python.event("load_batch", 10 * step * MS, 6 * MS)
        tpu.run("jit_train(1)", (10 * step + 6) * MS, 4 * MS)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [16 * MS, 10 * MS, 4 * MS]


@pytest.mark.parametrize(("launch_ms", "length_ms"), [(1, 10), (20, 10), (40, 50)])
def test_earlier_work_delays_the_first_step_only_if_it_held_it_up(lengths, tmp_path, launch_ms, length_ms):
    trace, start_ns = Trace(), max(launch_ms, 20) * MS
    trace.kernel("earlier", 0, 21 * MS)
    trace.step(0, MS, launch_ms * MS + US)
    trace.launch("gemm", at_ns=(1 + launch_ms) * MS, start_ns=MS + start_ns, duration_ns=10 * MS)
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [length_ms * MS]


@pytest.mark.parametrize("turn", [["matmul", "tanh", "matmul"], ["f", "f", "f", "g"], ["g", "f", "f", "f"]])
def test_a_turn_may_run_its_costliest_program_several_times(lengths, tmp_path, turn):
    space = Space()
    tpu = Tpu(space)
    for number, name in enumerate(turn * 4):
        tpu.run(f"jit_{name}(1)", number * MS, MS)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [len(turn) * MS] * 4


def test_a_turn_that_launches_nothing_keeps_its_length_on_the_host(lengths, tmp_path):
    trace = Trace()
    for step in range(5):
        trace.step(step, step * MS, MS)
        if step % 2 == 0:
            trace.launch("gemm", at_ns=step * MS, start_ns=MS + step * 5 * MS, duration_ns=10 * MS)
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [10 * MS, MS, 9 * MS, MS, 10 * MS]


@pytest.mark.parametrize("loader", ["load_batch", "$data.py:10 __next__"])
def test_markers_time_a_tpu_that_waits_for_its_loader(lengths, tmp_path, loader):
    space = Space()
    tpu, python = Tpu(space), space.plane("/host:CPU").line("python")
    for step in range(4):
        python.event(loader, 10 * step * MS, 6 * MS)
        mark(python, step, (10 * step + 6) * MS, 4 * MS)
        tpu.run("jit_train(1)", (10 * step + 6) * MS, 4 * MS)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [10 * MS] * 4


def test_a_brief_program_does_not_hide_the_first_loader(lengths, tmp_path):
    space = Space()
    tpu, python = Tpu(space), space.plane("/host:CPU").line("python")
    for step in range(4):
        python.event("load_batch", 4 * step * MS, 3 * MS)
        tpu.run("jit_split(2)", (10 * step + 3) * MS, 10 * US)
        tpu.run("jit_train(1)", (10 * step + 3) * MS + 10 * US, 10 * MS - 10 * US)
    assert sum(lengths(space.write(tmp_path / "h.xplane.pb"))) == 43 * MS


@pytest.mark.parametrize("skipped", [(0, 1), (3,), (0, 1, 2, 3)])
def test_a_turn_whose_update_the_loss_scaler_skips_is_a_step(lengths, tmp_path, skipped):
    trace = Trace()
    for step in range(6):
        trace.operator("aten::mm", 10 * step * MS, 8 * MS)
        if step not in skipped:
            trace.annotation("Optimizer.step#SGD.step", (10 * step + 8) * MS, MS)
        trace.operator("aten::_amp_update_scale_", (10 * step + 9) * MS, MS)
    assert lengths(trace.write(tmp_path / "h.pt.trace.json")) == [10 * MS] * 6


@pytest.mark.parametrize(
    ("names", "outer", "count"),
    [
        (["self_attn", "mlp"], None, 0),
        (["self_attn"], "forward", 0),
        (["DecoderLayer"], None, 0),
        (["self_attn"], None, 4),
        (["mlp_train_step"], "epoch", 4),
    ],
)
def test_annotations_that_are_named_like_layers_are_no_steps(query, tmp_path, names, outer, count):
    trace = Trace()
    if outer:
        trace.annotation(outer, 0, 5 * MS)
    for number, name in enumerate(names * 4):
        trace.annotation(name, number * MS, MS)
        trace.operator("aten::mm", number * MS, MS)
    assert query("overview", trace.write(tmp_path / "h.pt.trace.json"))["steps"]["count"] == count


@pytest.mark.parametrize("late_ns", [MS, -1500 * US])
@pytest.mark.parametrize("stall_ms", [0, 30])
def test_clocks_are_not_aligned_by_numbers_that_count_from_different_turns(lengths, tmp_path, late_ns, stall_ms):
    """The collectives end like clockwork, so they fit under a shift by any number of steps."""
    reduce = "%all-reduce.1 = f32[8]{0} all-reduce(f32[8]{0} %g), replica_groups={{0,1}}, to_apply=%add"
    for rank, turns in enumerate([range(3, 12), range(9)]):
        space = Space()
        tpu = Tpu(space)
        for turn in turns:
            start_ns = (10 + 10 * turn + stall_ms * (turn > 6)) * MS + rank * late_ns
            duration_ns = (10 + stall_ms * (turn == 6)) * MS
            tpu.run("jit_train(1)", start_ns, duration_ns)
            tpu.ops.event(reduce, start_ns + duration_ns - MS, MS)
        space.write(tmp_path / f"h{rank}.xplane.pb")
    assert lengths(tmp_path) == [10 * MS] * 6 + [(10 + stall_ms) * MS] + [10 * MS] * 5


def unlinked_run(turns, *, markers=6, start_ns=100 * US):
    """The host marks 1 ms for each step. The GPU runs each turn's kernels in a row, and no launch is recorded."""
    trace = Trace()
    for step in range(markers):
        trace.step(step, step * MS, MS)
        trace.operator("aten::mm", step * MS, 100 * US)
    for name, length in itertools.chain(*turns):
        trace.kernel(name, start_ns, length)
        start_ns += length
    return trace


TURN = [("gemm", 3 * MS), ("gemm", 3 * MS), ("loss", MS), ("add", MS), ("add", 2 * MS)]
SLOW_TURN = [("gemm", 23 * MS), *TURN[1:]]


@pytest.mark.parametrize("has_stub", [False, True])
def test_the_order_of_kernels_times_the_steps_without_launches(lengths, tmp_path, has_stub):
    trace = unlinked_run([TURN, TURN, SLOW_TURN, TURN, TURN, TURN])
    if has_stub:
        trace.step(6, 6 * MS, 50 * US)
    assert lengths(trace.write(tmp_path / "h.json")) == [10 * MS + 100 * US, 10 * MS, 30 * MS] + [10 * MS] * 3


def test_unlinked_kernels_from_before_the_capture_belong_to_no_step(lengths, tmp_path):
    trace = unlinked_run([TURN[1:], SLOW_TURN] + [TURN] * 6, start_ns=0)
    assert lengths(trace.write(tmp_path / "h.json")) == [10 * MS] * 6


@pytest.mark.parametrize("marker", ["auto", "ProfilerStep*"])
def test_steps_are_unknown_if_nothing_tells_whose_kernels_lag(query, tmp_path, marker):
    trace = unlinked_run([[(f"k{number}", 3 * MS) for number in range(20)]])
    steps = query("overview", trace.write(tmp_path / "h.json"), step_marker=marker)["steps"]
    assert (steps["count"], steps["mean_ns"]) == (0, None) and "runs ahead" in steps["basis"]


def test_work_after_a_loop_that_waits_for_its_gpu_is_no_step(lengths, tmp_path):
    trace = unlinked_run([[("evaluate", 3 * MS)] * 12], start_ns=6100 * US)
    for step in range(6):
        trace.kernel("gemm", step * MS + 100 * US, 500 * US)
    assert lengths(trace.write(tmp_path / "h.json")) == [MS] * 6


def test_a_marker_that_never_ends_is_no_step(lengths, tmp_path):
    trace = Trace()
    for step in range(3):
        trace.step(step, step * 10 * MS, 10 * MS)
        trace.operator("aten::mm", step * 10 * MS, 10 * MS)
    trace.add("B", "ProfilerStep#3", 30 * MS, cat="user_annotation")
    trace.operator("aten::mm", 30 * MS, 4 * MS)
    assert lengths(trace.write(tmp_path / "h.json")) == [10 * MS] * 3


def test_the_first_inferred_step_begins_with_its_call(lengths, tmp_path):
    space = Space()
    python, plane = space.plane("/host:CPU").line("python"), space.plane("/device:TPU:0")
    runs, ops = plane.line("XLA Modules"), plane.line("XLA Ops")
    python.event("setup", 0, 5 * MS).event("PjitFunction(train)", 5 * MS, 40 * MS)
    for step in range(4):
        runs.event("jit_train(1)", (45 + 10 * step) * MS, 10 * MS)
        ops.event("fusion.1", (45 + 10 * step) * MS, 10 * MS)
    assert lengths(space.write(tmp_path / "h.xplane.pb")) == [50 * MS] + [10 * MS] * 3
