"""The kernels that a CUDA graph replays are credited to their own ops, or else to their graph."""

import pytest
from support import Instruction, Program, Space, Trace
from support.samples import MS
from support.scan import by_name


def layers():
    """fusion.1, fusion.3 and fusion.4 are identical, so XLA runs all three with the kernel fusion_1."""
    program = Program("jit_step", 1)
    for number, opcode in {1: "tanh", 2: "negate", 3: "tanh", 4: "tanh"}.items():
        parameter = Instruction(f"p.{number}", "parameter")
        program.computation(f"body.{number}", parameter, Instruction(f"r.{number}", opcode, operands=[parameter.name]))
    fusions = [
        Instruction(
            f"fusion.{n}",
            "fusion",
            operands=["x"],
            calls=[f"body.{n}"],
            op_name=f"jit(step)/model/layer{n}/act",
            stack=[("model.py", "layer", n)],
        )
        for n in (1, 2, 3, 4)
    ]
    return program.computation("main", Instruction("x", "parameter"), *fusions)


def replay(path, nodes, stats_of):
    """Launches a graph twice. Each node is (id, kernel, milliseconds), in the order in which the nodes run."""
    space = Space()
    space.add_program(layers())
    stream, at = space.plane("/device:GPU:0").line("Stream #7(Compute)"), 0
    for launch in (1, 2):
        for node, kernel, ms in nodes:
            stats = {"correlation_id": launch, "kernel_details": "regs:1", "program_id": 1, "hlo_module": "jit_step"}
            stream.event(kernel, at, ms * MS, stats | stats_of(node))
            at += ms * MS
    return space.write(path / "h.xplane.pb")


NODES = [(1, "fusion_1", 1), (2, "fusion_2", 2), (3, "fusion_1", 3), (4, "fusion_1", 4)]
TIMES = {f"fusion.{n}": 2 * n * MS for n in (1, 2, 3, 4)}


@pytest.mark.parametrize(
    "stats", [{"hlo_op": "command_buffer"}, {"cuda_graph_id": 5}, {"hlo_op": "command_buffer", "cuda_graph_id": 5}]
)
def test_identical_fusions_are_told_apart_by_their_order(query, tmp_path, stats):
    rows = query("ops", replay(tmp_path, NODES, lambda _: stats))["rows"]
    assert by_name(rows, "self_ns") == by_name(rows, "replayed_ns") == TIMES and {row["count"] for row in rows} == {2}


def test_node_ids_give_the_order_where_kernels_overtake_each_other(query, tmp_path):
    path = replay(tmp_path, NODES[::-1], lambda node: {"cuda_graph_id": 5, "cuda_graph_node_id": (5 << 32) + node})
    assert by_name(query("ops", path)["rows"], "self_ns") == TIMES


def test_too_few_nodes_are_credited_to_none_of_the_fusions(query, tmp_path):
    rows = query("ops", replay(tmp_path, NODES[:3], lambda _: {"hlo_op": "command_buffer"}))["rows"]
    assert by_name(rows, "self_ns") == {"one of 3 fusions like fusion.1": 8 * MS, "fusion.2": 4 * MS}
    shared, own = rows
    assert (shared["scope"], shared["source"], own["scope"]) == ("jit(step)/model", None, "jit(step)/model/layer2")
    assert (shared["count"], shared["bytes"]) == (4, 2 * own["bytes"])


def test_a_kernel_without_an_op_belongs_to_its_graph(query, tmp_path):
    trace = Trace()
    for at, (name, graph) in enumerate([("replayed", 7), ("eager", 0)]):
        args = {"correlation": at + 1, "graph id": graph, "device": 0, "stream": 7}
        trace.span(name, at * MS, MS, cat="kernel", pid=0, tid=7, args=args)
    path = trace.write(tmp_path / "a.pt.trace.json")
    categories = by_name(query("ops", path)["rows"], "category")
    assert categories == {"replayed": "replayed from a graph", "eager": "launched outside any operator"}
    assert by_name(query("ops", path)["rows"], "scope")["replayed"] == "CUDA graph 7"
