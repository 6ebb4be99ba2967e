"""The cost of XLA's ops: computed from HLO, or stated in the file."""

import itertools
import json
import random

import pytest
from support import Instruction, Program, Space, wire
from support.operators import PEAKS
from support.scan import by_name

US = 1000


def parameters(*shapes, prefix="p"):
    return [
        Instruction(f"{prefix}{number}", "parameter", shape, more_fields=wire.integer(9, number))
        for number, shape in enumerate(shapes)
    ]


def one_op(opcode, shape, operands, *, body=(), **fields):
    """A program whose root is `op`. `body` is what it calls, with the parameters q0, q1..."""
    program, entry = Program("jit_f", 7), parameters(*operands)
    if body:
        program.computation("body", *parameters(*operands, prefix="q"), *body)
    op = Instruction("op", opcode, shape, [each.name for each in entry], ["body"] if body else [], **fields)
    return program.computation("main", *entry, op)


def on_gpu(program, names=("op",), **stats):
    space = Space()
    space.add_program(program)
    stream = space.plane("/device:GPU:0").line("Stream #1")
    for at, name in enumerate(names):
        known = {"correlation_id": at + 1, "hlo_op": name, "program_id": program.id, "kernel_details": "regs:1"}
        stream.event("kernel", at * US, US, known | stats)
    return space


@pytest.fixture
def rows(query, tmp_path):
    return lambda space: by_name(
        query("roofline", space.write(tmp_path / "h.xplane.pb"), peak=PEAKS, limit=9999)["rows"]
    )


@pytest.fixture
def cost(rows):
    def read(*arguments, **fields):
        row = rows(on_gpu(one_op(*arguments, **fields)))["op"]
        return row["flops"], row["bytes"]

    return read


def window(*axes):
    """One spatial axis for each (size, stride, low, high, window dilation, base dilation), after batch and feature."""
    sizes = b"".join(wire.nested(1, b"".join(map(wire.integer, range(1, 7), axis))) for axis in axes)
    spatial = b"".join(wire.integer(field, 2 + at) for field in (6, 11, 12) for at in range(len(axes)))
    return wire.nested(15, sizes) + wire.nested(16, b"".join(wire.integer(field, 1) for field in (3, 8, 10)) + spatial)


def test_a_library_product_leaves_out_its_scratch_space(cost):
    config = json.dumps({"gemm_backend_config": {"dot_dimension_numbers": {"lhs_contracting_dimensions": ["1"]}}})
    operands = ["bf16[4,5,3]", "bf16[4,5,7]"]
    fields = {"target": "__cublas$lt$matmul", "backend_config": config}
    assert cost("custom-call", "(bf16[4,3,7], s8[99999])", operands, **fields) == (840, 2 * (60 + 140 + 84))


def test_a_library_convolution_and_its_gradients_do_the_same_work(cost):
    image, weights, result = "f32[2,3,10]", "f32[5,3,4]", "f32[2,5,4]"
    for target, shape, operands in [
        ("convForward", result, [image, weights]),
        ("convBackwardInput", image, [result, weights]),
        ("convBackwardFilter", weights, [image, result]),
    ]:
        fields = {"target": f"__cudnn${target}", "more_fields": window((4, 2, 0, 0, 1, 1))}
        assert cost("custom-call", f"({shape}, u8[64])", operands, **fields) == (2 * 40 * 12, 4 * 160)


def test_convolutions_count_the_taps_that_a_plain_loop_counts(rows):
    dice, ops, expected = random.Random(3), [], {}
    for number in range(200):
        length, size, stride, spacing, holes = (dice.randint(1, most) for most in (12, 5, 4, 3, 4))
        low, results = dice.randint(-2, 6), dice.randint(1, 12)
        places = (at * stride + tap * spacing - low for at, tap in itertools.product(range(results), range(size)))
        expected[f"op{number}"] = 2 * sum(place in range(0, length * holes, holes) for place in places)
        operands = parameters(f"f32[1,1,{length}]", f"f32[1,1,{size}]", prefix=f"p{number}_")
        fields = window((size, stride, low, 0, spacing, holes))
        names = [each.name for each in operands]
        ops += [*operands, Instruction(f"op{number}", "convolution", f"f32[1,1,{results}]", names, more_fields=fields)]
    found = rows(on_gpu(Program("jit_f", 7).computation("main", *ops), expected))
    assert {name: row["flops"] for name, row in found.items()} == expected


@pytest.mark.parametrize(
    ("target", "mask", "flops"),
    [
        ("Softmax", "NO_MASK", 2 * 8 * 100 * 32),
        ("Softmax", "CAUSAL", 2 * 8 * 55 * 32),
        ("SoftmaxBackward", "NO_MASK", 2 * 8 * 100 * 80),
        ("Softmax", "PADDING", None),
    ],
)
def test_library_attention(cost, target, mask, flops):
    config = {"intermediate_tensor_shape": {"dimensions": ["2", "4", "10", "10"]}, "mask_type": mask}
    fields = {"target": f"__cudnn$fmha{target}", "backend_config": json.dumps({"cudnn_fmha_backend_config": config})}
    assert cost("custom-call", "(bf16[2,4,10,16], u8[0])", ["bf16[2,10,4,16]"] * 3, **fields)[0] == flops


def test_a_fusion_moves_only_what_crosses_its_boundary(cost):
    body = [
        Instruction("wide", "broadcast", "f32[10,8]", ["q1"]),
        Instruction("sum", "add", "f32[10,8]", ["q0", "wide"]),
        Instruction("bent", "tanh", "f32[10,8]", ["sum"]),
        Instruction("gated", "multiply", "f32[10,8]", ["q0", "bent"]),
    ]
    assert cost("fusion", "f32[10,8]", ["f32[10,8]", "f32[8]"], body=body) == (160, 4 * (80 + 8 + 80))


def test_a_slice_counts_what_it_touches(cost):
    assert cost("dynamic-slice", "f32[1,8]", ["f32[100,8]", "s32[]"]) == (0, 32 + 4 + 32)
    body = [
        Instruction("flat", "bitcast", "f32[800]", ["q0"]),
        Instruction("first", "slice", "f32[8]", ["flat"]),
        Instruction("second", "slice", "f32[8]", ["flat"]),
        Instruction("sum", "add", "f32[8]", ["first", "second"]),
    ]
    assert cost("fusion", "f32[8]", ["f32[100,8]"], body=body) == (8, 3 * 32)


def test_an_update_in_place_counts_what_it_touches(cost):
    operands = ["f32[100,8]", "f32[1,8]", "s32[]"]
    assert cost("dynamic-update-slice", "f32[100,8]", operands) == (0, 32 + 4 + 32)
    body = [Instruction("update", "dynamic-update-slice", "f32[100,8]", ["q0", "q1", "q2"])]
    assert cost("fusion", "f32[100,8]", operands, body=body) == (0, 32 + 4 + 32)
    body.append(Instruction("after", "negate", "f32[100,8]", ["update"]))
    assert cost("fusion", "f32[100,8]", operands, body=body) == (800, 3200 + 32 + 4 + 3200)


@pytest.mark.parametrize(
    ("opcode", "operand", "result", "sent"),
    [
        ("all-reduce-start", "f32[100]", "f32[100]", 600),
        ("all-gather-start", "f32[25]", "(f32[25], f32[100])", 300),
        ("reduce-scatter", "f32[100]", "f32[25]", 300),
        ("collective-permute", "f32[100]", "f32[100]", 400),
    ],
)
def test_collectives(rows, opcode, operand, result, sent):
    four = wire.nested(49, wire.nested(1, bytes(range(4))))
    row = rows(on_gpu(one_op(opcode, result, [operand], more_fields=four)))["op"]
    assert (row["link_bytes"], row["bound"]) == (sent, "communication")


def test_a_hand_written_kernel_has_no_cost_and_is_set_aside(query, tmp_path):
    space = on_gpu(one_op("custom-call", "f32[8]", ["f32[8]"], target="my_kernel"))
    answer = query("roofline", space.write(tmp_path / "h.xplane.pb"))
    assert (answer["rows"][0]["bytes"], answer["coverage"]["handwritten_ns"]) == (None, US)
    assert "HLO" in answer["unavailable"]


def test_a_library_product_that_the_file_calls_free_is_computed(rows):
    program = one_op("custom-call", "f32[3,7]", ["f32[5,3]", "f32[7,5]"], target="__cublas$gemm")
    row = rows(on_gpu(program, flops=0, bytes_accessed=1))["op"]
    assert (row["flops"], row["flops_source"]) == (210, "hlo")
    row = rows(on_gpu(program, flops=5, bytes_accessed=1))["op"]
    assert (row["flops"], row["flops_source"]) == (5, "file")


def test_calls_without_end_give_no_cost(rows):
    program = Program("jit_f", 7).computation("c0", Instruction("leaf", "add", "f32[8]"))
    for depth in range(1, 8):
        calls = (Instruction(f"f{depth}_{at}", "fusion", "f32[8]", calls=[f"c{depth - 1}"]) for at in range(50))
        program.computation(f"c{depth}", *calls)
    found = rows(on_gpu(program, ["f1_0", "f7_0"]))
    assert (found["f1_0"]["flops"], found["f7_0"]["flops"]) == (8, None)


def test_absurd_instructions_break_nothing(rows):
    dice, program, names = random.Random(5), Program("jit_f", 7), []
    opcodes = ["dot", "convolution", "fusion", "reduce", "scatter", "gather", "dynamic-update-slice", "custom-call"]
    opcodes += ["tuple", "bitcast", "parameter", "sort", "reduce-window", "select-and-scatter", "all-gather-start"]
    shapes = ["f32[]", "f32[0,3]", f"f32[{2**62},{2**62},{2**62}]", "bf16[2,3,4]", "(f32[3], s8[2])"]
    targets = ["__cublas$gemm", "__cudnn$convBackwardInput", "__cudnn$fmhaSoftmax", "__onednn$matmul"]
    configs = ["", '"lhs_contracting_dimensions":["99999999999999999999"', '"intermediate_tensor_shape""dimensions":[']
    for computation in range(100):
        ops = []
        for at in range(8):
            axis = dice.choices([0, 1, 2, -1, 2**31, 2**63 - 1, -(2**63)], k=6)
            op = Instruction(
                f"i{computation}_{at}", dice.choice(opcodes), dice.choice(shapes), more_fields=window(axis)
            )
            op.operands = [each.name for each in dice.choices(ops, k=dice.randint(0, 4))] if ops else []
            op.calls = [f"c{dice.randrange(computation)}" for _ in range(dice.randint(0, 2) if computation else 0)]
            op.target, op.backend_config = dice.choice(targets), dice.choice(configs)
            ops.append(op)
        program.computation(f"c{computation}", *ops)
        names += [op.name for op in ops]
    found = rows(on_gpu(program, names))
    assert len(found) == len(names)
    assert all(0 <= (row[key] or 0) <= 1e30 for row in found.values() for key in ("flops", "bytes"))


def on_tpu(*ops):
    """Each op is its line of HLO, its category, its time in µs, and more stats."""
    space = Space()
    plane = space.plane("/device:TPU:0", device_type_string="TPU v4")
    line, at = plane.line("XLA Ops"), 0
    for text, category, time, stats in ops:
        known = {"hlo_category": category, "program_id": 7, "flops": 0} | stats
        line.event(plane.metadata(text, text[1:].split()[0], known), at, time * US)
        at += time * US
    return space


def test_stated_bytes_are_split_by_memory(rows):
    text = "%a = f32[100]{0:T(8)S(1)} fusion(f32[100]{0} %x, f32[50]{0:S(3)} %y), kind=kLoop"
    accesses = [(1, 1, 1600), (2, 3, 400)]  # read or written, memory, bytes; of both cores of the chip
    breakdown = b"".join(wire.nested(1, b"".join(map(wire.integer, (1, 2, 3), access))) for access in accesses)
    found = rows(
        on_tpu(
            (text, "loop fusion", 1, {"bytes_accessed": 1000}),
            (
                text.replace("%a", "%b"),
                "loop fusion",
                1,
                {"bytes_accessed": 1000, "memory_access_breakdown": breakdown},
            ),
        )
    )
    assert {name: (row["hbm_bytes"], row["vmem_bytes"], row["cmem_bytes"]) for name, row in found.items()} == {
        "a": (400, 400, 200),
        "b": (800, 200, 0),
    }


def test_a_transfer_counts_once_and_a_hidden_one_loses_no_time(query, rows, tmp_path):
    ends, stats = "(f32[25000]{0}, f32[25000]{0:S(5)}, u32[]{:S(2)})", {"bytes_accessed": 100_000}

    def transfer(wait):
        start = (f"%copy-start = {ends} copy-start(f32[25000]{{0:S(5)}} %x)", "copy-start", 1, stats)
        return on_tpu(start, (f"%copy-done = f32[25000]{{0}} copy-done({ends} %copy-start)", "copy-done", wait, stats))

    keys = ("host_bytes", "bound", "lost_ns", "above_roof")
    assert [rows(transfer(40))["copy-done"][key] for key in keys] == [100_000, "host_transfer", 30 * US, None]
    assert [rows(transfer(2))["copy-done"][key] for key in keys] == [100_000, "host_transfer", 0, "overlap"]
    assert [rows(transfer(2))["copy-done"][key] for key in ("ideal_ns", "hbm_bytes_per_s")] == [None, None]
    assert query("roofline", transfer(40).write(tmp_path / "t.xplane.pb"))["utilization"]["hbm_bytes"] == 100_000
    path = tmp_path / "t.xplane.pb"
    assert [row["bytes"] for row in query("ops", path)["rows"]] == [100_000, 100_000]
    for group in ("category", "module", "scope", "source"):
        assert sum(row["bytes"] for row in query("ops", path, group=group)["rows"]) == 100_000
    assert query("op_profile", path)["root"]["bytes"] == 100_000


@pytest.mark.parametrize("groups", ["[2,4]<=[8]", "{{0,1,2,3},{4,5,6,7}}"])
def test_a_stated_collective_takes_its_group_from_its_text(rows, groups):
    text = f"%all-reduce = f32[100]{{0}} all-reduce(f32[100]{{0}} %x), replica_groups={groups}, to_apply=%add"
    assert rows(on_tpu((text, "all-reduce", 1, {"bytes_accessed": 800})))["all-reduce"]["link_bytes"] == 600


def test_a_custom_call_that_states_nothing_is_unknown_and_not_free(rows):
    row = rows(on_tpu(("%k = f32[8]{0} custom-call(f32[8]{0} %x)", "custom-call", 1, {"bytes_accessed": 0})))["k"]
    assert (row["flops"], row["bytes"]) == (None, None)


def test_a_line_of_hlo_may_end_anywhere(rows):
    text = " = (f32[2,<=3]{1,0:T(8)S(1)}, u32[]) all-gather(bf16[9]{0:S(5)} %x), replica_groups=[2,4]<=[8]"
    ops = [(f"%op{end}{text[:end]}", "all-gather", 1, {"bytes_accessed": 8}) for end in range(len(text))]
    assert {row["bytes"] for row in rows(on_tpu(*ops)).values()} == {8}


def test_an_op_on_a_cpu_lasts_until_its_thread_pool_has_finished(query, tmp_path):
    space = Space()
    space.add_program(one_op("add", "f32[1000]", ["f32[1000]", "f32[1000]"]))
    host, known = space.plane("/host:CPU"), {"hlo_op": "op", "program_id": 7}
    host.line("caller").event("op", 0, 10 * US, known).event("op", 200 * US, 30 * US, known).event("end: op", 231 * US)
    host.line("worker").event("end: op", 70 * US)
    path = space.write(tmp_path / "h.xplane.pb")
    (row,) = query("roofline", path)["rows"]
    assert (row["time_ns"], row["flops_per_s"]) == (100 * US, 2000 / 100e-6)
    assert query("ops", path)["rows"][0]["self_ns"] == 100 * US
    assert query("event", path, id=query("events", path)["rows"][0]["id"])["cost"]["time_ns"] == 70 * US


def test_the_ops_that_run_before_a_late_mark_are_not_part_of_its_op(query, tmp_path):
    space = Space()
    space.add_program(one_op("add", "f32[1000]", ["f32[1000]", "f32[1000]"]))
    host = space.plane("/host:CPU")
    host.line("caller").event("op", 0, 10 * US, {"hlo_op": "op", "program_id": 7})
    worker, task = host.line("worker"), "ThreadpoolListener::StartRegion"
    worker.event(task, US).event("unrelated", 20 * US, 10 * US, {"hlo_op": "unrelated"})
    worker.event(task, 40 * US).event("next", 70 * US, 500 * US, {"hlo_op": "next"}).event("end: op", 580 * US)
    rows = query("roofline", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert [row["time_ns"] for row in rows if row["name"] == "op"] == [70 * US]
