"""The cost of TensorFlow's ops outside XLA, from the shapes on their kernels."""

import random

import pytest
from support import Space
from support.operators import PEAKS
from support.scan import by_name

IMAGE, FILTER, RESULT = "half[2,10,10,4]", "half[3,3,4,6]", "half[2,5,5,6]"
CONVOLUTION = (2 * 300 * 36, 2 * (800 + 216 + 300))
CASES = [
    ("dense/MatMul:MatMul", "float[3,5];float[5,7]", 210, 4 * (15 + 35 + 21)),
    ("dense/Relu:_FusedMatMul", "float[3,5];float[7,5];float[7]", 210, 4 * (15 + 35 + 21)),
    ("biased/Relu:_FusedMatMul", "float[3,5];float[5,3];float[3]", 2 * 3 * 3 * 5, 4 * (30 + 9)),
    ("gradient_tape/dense/MatMul_1:MatMul", "float[3,5];float[3,5]", 2 * 5 * 5 * 3, 4 * (30 + 25)),
    ("scores:BatchMatMulV2", "half[2,1,3,5];half[4,5,7]", 1680, 2 * (30 + 140 + 168)),
    ("misfit:MatMul", "float[3,5];float[6,7]", None, None),
    ("add:AddV2", "half[4,1];half[8]", 32, 2 * (4 + 8 + 32)),
    ("mask:GreaterEqual", "half[4,8];half[]", 32, 64 + 2 + 32),
    ("relu:Relu", "bfloat16[4,8]", 32, 128),
    ("adam:ResourceApplyAdam", ";;;float[];float[8]", 96, 4 + 7 * 32),
    ("conv/Conv2D:Conv2D", f"{IMAGE};{FILTER}", None, None),
    ("cast:Cast", "float[8]", None, None),
]


@pytest.fixture
def costs(query, tmp_path):
    def read(*kernels):
        space = Space()
        stream = space.plane("/device:GPU:0").line("Stream #1")
        for at, stats in enumerate(kernels):
            stream.event("kernel", at * 1000, 1000, {"correlation_id": at + 1, "kernel_details": "regs:1"} | stats)
        rows = by_name(query("ops", space.write(tmp_path / "h.xplane.pb"), peak=PEAKS, limit=9999)["rows"])
        return {name: (row["flops"], row["bytes"]) for name, row in rows.items()}

    return read


def op(name, shapes, **more):
    return {"tf_op": name, "shape": f"({shapes})"} | more


@pytest.mark.parametrize(("name", "shapes", "flops", "size"), CASES)
def test_formulas(costs, name, shapes, flops, size):
    assert list(costs(op(name, shapes)).values()) == [(flops, size)]


def test_an_einsum_in_the_new_form_and_the_old(costs):
    shapes, equation = "half[2,3,5];half[5,4,7]", "(abc,cde->abde)"
    old = {"level 0": f"old:Einsum#equation={equation},shape=({shapes})#"}
    assert costs(op("new:Einsum", shapes, equation=equation), old) == dict.fromkeys(["new", "old"], (1680, 2 * 338))


def test_a_convolution_and_its_gradients_complete_one_another(costs):
    forward = op("model/conv/Relu:_FusedConv2D", f"{IMAGE};{FILTER};half[6]")
    of_input = op("gradient_tape/model/conv/Conv2D/input:Conv2DBackpropInput", f"int32[4];{FILTER};{RESULT}")
    of_filter = op("gradient_tape/model/conv/Conv2D/filter:Conv2DBackpropFilter", f"{IMAGE};int32[4];{RESULT}")
    assert list(costs(forward, of_input, of_filter).values()) == [CONVOLUTION] * 3
    other_stride = op("gradient_tape/model/conv/other:Conv2DBackpropFilter", f"{IMAGE};int32[4];half[2,10,10,6]")
    assert costs(forward, of_filter, other_stride)["model/conv/Relu"] == (None, None)


@pytest.mark.parametrize(("m", "n", "k"), [(3, 3, 5), (3, 5, 3), (5, 3, 3), (5, 5, 3), (5, 3, 5), (3, 5, 5)])
def test_a_product_and_its_gradients_settle_their_transpositions(costs, m, n, k):
    x, weights, result = f"float[{m},{k}]", f"float[{k},{n}]", f"float[{m},{n}]"
    found = costs(
        op("dense/MatMul:MatMul", f"{x};{weights}"),
        op("gradient_tape/dense/MatMul/MatMul:MatMul", f"{result};{weights}"),
        op("gradient_tape/dense/MatMul/MatMul_1:MatMul", f"{x};{result}"),
    )
    assert list(found.values()) == [(2 * m * n * k, 4 * (m * k + k * n + m * n))] * 3


def test_a_product_alone_with_two_transpositions_gets_the_higher_cost_as_a_bound(query, tmp_path):
    space = Space()
    stats = op("scores:MatMul", "float[3,5];float[3,5]", correlation_id=1, kernel_details="regs:1")
    space.plane("/device:GPU:0").line("Stream #1").event("kernel", 0, 1000, stats)
    (row,) = query("roofline", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert (row["flops"], row["upper_bound"]) == (2 * 5 * 5 * 3, "cost")


def test_an_op_that_repeats_a_kernel_costs_once(query, tmp_path):
    space, name = Space(), "dense/MatMul:MatMul"
    thread, stream = space.plane("/host:CPU").line("executor"), space.plane("/device:GPU:0").line("Stream #1")
    thread.event(thread.plane.metadata(name, "MatMul"), 0, 900)
    for at in (1, 2, 3):
        thread.event("cuLaunchKernel", at * 100, 50, {"correlation_id": at})
        stats = op(name, "float[3,5];float[5,7]", correlation_id=at, kernel_details="regs:1")
        stream.event("tile", at * 1000, 1000, stats)
    assert by_name(query("ops", space.write(tmp_path / "h.xplane.pb"))["rows"])["dense/MatMul"]["flops"] == 210


def test_absurd_shapes_break_nothing(costs):
    dice = random.Random(7)
    pieces = ["float[", "half[", "]", ";", ",", "0", "3", "9" * 400, "...", "->", "a", "é", "[" + "2," * 40 + "2]", "?"]
    types = ["MatMul", "Einsum", "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", "Mul", "ConcatV2", ""]

    def damage(text):
        at = dice.randrange(len(text))
        return text[:at] + "".join(dice.choices(pieces, k=dice.randint(0, 3))) + text[at + dice.randint(0, 2) :]

    kernels = [
        op(f"op{at}:{dice.choice(types)}", damage("half[3,5];half[5,7];half[3,7]"), equation=damage("(...b,bc->...c)"))
        for at in range(600)
    ]
    found = costs(*kernels)
    assert len(found) == 600
    assert all(0 <= (figure or 0) <= 1e30 for figures in found.values() for figure in figures)


def test_a_real_capture_with_shapes_in_its_kernels_names(query, corpus):
    rows = query("ops", corpus / "nvidia-v100-tf2-multiworker", q="GreaterEqual", limit=1000)["rows"]
    assert 4 * 16 * 384 * 384 in {row["flops"] for row in rows}
    (row, *_) = query("ops", corpus / "nvidia-v100-tf2-multiworker", q="word_embeddings/GatherV2/Cast")["rows"]
    assert row["bytes"] == 30522 * 1024 * (4 + 2)


@pytest.mark.parametrize("host_records_op", [True, False])
def test_an_op_on_several_streams_runs_once(query, tmp_path, host_records_op):
    space = Space()
    host, gpu = space.plane("/host:CPU"), space.plane("/device:GPU:0")
    thread, streams = host.line("tf_Compute"), [gpu.line("Stream #1"), gpu.line("Stream #2")]
    stats = {"kernel_details": "regs:1", "tf_op": "dense:MatMul", "shape": "(float[3,5];float[5,7])"}
    for run in range(3):
        if host_records_op:
            thread.event(host.metadata("dense:MatMul", "MatMul"), run * 1000, 100)
        for number, stream in enumerate(streams):
            launch = {"correlation_id": 2 * run + number + 1}
            thread.event("gemm", run * 1000 + 10 + 20 * number, 10, launch)
            stream.event("gemm", run * 1000 + 200, 300, stats | launch)
    (row,) = query("ops", space.write(tmp_path / "h.xplane.pb"))["rows"]
    assert (row["count"], row["flops"], row["self_ns"]) == (3, 3 * 210, 1800)


def test_a_real_convolution_on_two_streams_runs_once(query, corpus):
    counts = by_name(query("ops", corpus / "nvidia-t4-tf2-keras-a", limit=999)["rows"], "count")
    assert {count for name, count in counts.items() if "Conv2D" in name} == {1}
