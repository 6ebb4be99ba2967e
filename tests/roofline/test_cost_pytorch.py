"""The cost of PyTorch's operators, from their inputs."""

import random

import pytest
from support import Trace
from support.operators import PEAKS, Operators, Tensor, inputs
from support.scan import by_name

T = Tensor
QUERY, KEY = T([2, 10, 8, 16]), T([2, 30, 2, 16])  # batch, position, head, feature
ATTENTION_BYTES = 2 * (2 * 2560 + 2 * 1920)
BY_HEAD = [T([2, 8, 10, 16]), T([2, 2, 30, 16]), T([2, 2, 30, 16])]
CAUSAL_PAIRS = 2 * 16 * sum(range(1, 11))  # twice those under a mask that is aligned to the first key
IMAGE, WEIGHT, GRADIENT = T([2, 8, 10, 10]), T([6, 4, 3, 3]), T([2, 6, 5, 5])
CONVOLUTION = 2 * 300 * 36
LONG, FP4, FP8 = "long int", "c10::Float4_e2m1fn_x2", "c10::Float8_e4m3fn"
PACKED, STARTS, GROUPS = T([30, 8, 16]), T([4], "int"), T([4], "int")  # three sequences, and four groups
PACKED_BYTES = 2 * 4 * 3840
LSTM = [2, 4, 0, 2, False, 0.0, True, True]  # 4 wide, of two layers, in both directions
LSTM_WEIGHTS = 2 * (16 * 3 + 16 * 4) + 2 * (16 * 8 + 16 * 4)


def flash(causal, window=None):
    return [QUERY, KEY, KEY, None, None, 10, 30, 0.0, causal, False, None, window]


def flash_3(query, key, causal, window=(-1, -1), starts=None, longest=None, pages=None):
    lengths = [starts, starts, None, None, None, longest, longest]
    return [query, key, key, *[None] * 4, *lengths, pages, *[None] * 8, 0.25, causal, *window, 0]


def flex(*buffers, blocks):
    return [*BY_HEAD, T([2, 8, 10], "float"), *buffers, T([1, 1, blocks], "int"), T([1, 1, blocks, blocks], "int")]


def convolution_backward(mask):
    return [GRADIENT, IMAGE, WEIGHT, [0], [2, 2], [1, 1], [1, 1], False, [0, 0], 2, mask]


CASES = [
    ("mm", [T([3, 5]), T([5, 7])], 210, 2 * (15 + 35 + 21)),
    ("addmm", [T([7]), T([3, 5]), T([5, 7]), 1, 1], 210, 2 * (7 + 15 + 35 + 21)),
    ("bmm", [T([4, 3, 5]), T([4, 5, 7], strides=[0, 7, 1])], 840, 2 * (60 + 35 + 84)),
    ("matmul", [T([2, 1, 3, 5]), T([4, 5, 7])], 1680, 2 * (30 + 140 + 168)),
    ("mv", [T([3, 5], "float"), T([5], "float")], 30, 4 * (15 + 5 + 3)),
    ("linear", [T([2, 3, 5]), T([7, 5]), T([7])], 420, 2 * (30 + 35 + 7 + 42)),
    ("_scaled_mm", [T([3, 5], "c10::Float8_e4m3fn"), T([5, 7], "c10::Float8_e4m3fn")], 210, 15 + 35 + 2 * 21),
    ("_grouped_mm", [T([3, 5]), T([4, 5, 7])], 210, 2 * (15 + 140 + 21)),
    ("_grouped_mm", [T([4, 3, 5]), T([5, 7]), GROUPS], 210, 2 * (60 + 35 + 21)),
    ("_grouped_mm", [T([3, 5]), T([5, 7]), GROUPS], 210, 2 * (15 + 35 + 4 * 21)),
    ("_grouped_mm", [T([4, 3, 5]), T([4, 5, 7])], 840, 2 * (60 + 140 + 84)),
    ("_scaled_grouped_mm", [T([3, 5], FP8), T([5, 7], FP8), T([12], "float"), T([28], "float"), GROUPS], 210, 378),
    ("_scaled_mm", [T([3, 8], FP4), T([8, 7], FP4), T([3], FP8), T([7], FP8)], 2 * 21 * 16, 24 + 56 + 10 + 2 * 21),
    ("_weight_int4pack_mm", [T([3, 128]), T([1, 1, 32, 4], "int"), 128, T([1, 8, 2])], 6144, 768 + 512 + 32 + 48),
    ("_cudnn_attention_forward", [*[PACKED] * 3, None, STARTS, STARTS, 10, 10], 2 * 24 * 100 * 32, PACKED_BYTES),
    ("_cudnn_attention_forward", [*[PACKED] * 3, None, STARTS, STARTS, 25, 25], None, None),
    ("_cudnn_attention_forward", [PACKED] * 3, None, None),
    ("mm", [T([3, 5]), T([6, 7])], None, None),
    ("cudnn_convolution", [IMAGE, WEIGHT, [1, 1], [2, 2], [1, 1], 2], CONVOLUTION, 2 * (1600 + 216 + 300)),
    ("miopen_convolution", [IMAGE, WEIGHT, None, [1], [2], [1], 2], CONVOLUTION, 2 * (1600 + 216 + 300)),
    ("cudnn_convolution_transpose", [GRADIENT, WEIGHT, [1, 1], [1, 1], [2, 2], [1, 1], 2], CONVOLUTION, 2 * 2116),
    ("convolution_backward", convolution_backward([True, True, False]), 2 * CONVOLUTION, 2 * (300 + 2 * 1816)),
    ("convolution_backward", convolution_backward([False, True, True]), CONVOLUTION, 2 * (300 + 1816)),
    ("_flash_attention_forward", flash(False), 2 * 16 * 300 * 32, ATTENTION_BYTES),
    ("_flash_attention_forward", flash(True), 2 * 16 * sum(range(21, 31)) * 32, ATTENTION_BYTES),
    ("_flash_attention_forward", flash(True, window=4), 2 * 16 * 10 * 5 * 32, ATTENTION_BYTES),
    ("_flash_attention_backward", [QUERY, QUERY, KEY, KEY, *[None] * 7, False], 2 * 16 * 300 * 80, 2 * ATTENTION_BYTES),
    ("_efficient_attention_forward", [QUERY, KEY, KEY, *[None] * 6, 1], CAUSAL_PAIRS * 32, ATTENTION_BYTES),
    (
        "_efficient_attention_backward",
        [QUERY, QUERY, KEY, KEY, *[None] * 10, 1],
        CAUSAL_PAIRS * 80,
        2 * ATTENTION_BYTES,
    ),
    ("_scaled_dot_product_efficient_attention", [*BY_HEAD, None, True, 0.0, True], CAUSAL_PAIRS * 32, ATTENTION_BYTES),
    ("_scaled_dot_product_cudnn_attention", [*BY_HEAD, None, True, 0.0, False], 2 * 16 * 300 * 32, ATTENTION_BYTES),
    ("_cudnn_attention_backward", [BY_HEAD[0], *BY_HEAD, *[None] * 10, True], CAUSAL_PAIRS * 80, 2 * ATTENTION_BYTES),
    ("mul", [T([4, 1]), T([8], "float")], 32, 8 + 32 + 128),
    ("add", [T([8]), T([], "double"), 1], 8, 16 + 8 + 16),
    ("add_", [T([4, 8]), T([4, 8], "float", [0, 1]), 1], 32, 64 + 32 + 64),
    ("sqrt", [T([8], "float"), T([8], "float")], 8, 64),
    ("gt", [T([8], "float"), 0], 8, 32 + 8),
    ("copy_", [T([8]), T([8], "float"), False], 0, 16 + 32),
    ("fill_", [T([8]), 0], 0, 16),
    ("sum", [T([4, 8]), [-1], True, None], 32, 64 + 8),
    ("native_layer_norm", [T([4, 8]), [8], T([8]), T([8]), 1e-5], 7 * 32, 64 + 32 + 64),
    ("index_select", [T([1000, 8]), 0, T([3], "long int")], 0, 24 + 2 * 48),
    ("max_pool2d_with_indices", [IMAGE, [2, 2], [], [0, 0], [1, 1], False], 1600, 3200 + 400 * (2 + 8)),
    ("cat", [T([[4, 8], [2, 8]], "TensorList"), 0], 0, 2 * 48 * 4),
    ("_fused_adam_", [*[T([[4, 8]], "TensorList")] * 4, T([], "TensorList")], 12 * 32, 7 * 32 * 4),
    ("scatter_add_", [T([100, 8]), 0, T([3, 8], LONG, [1, 0]), T([3, 8])], 24, 24 + 3 * 48),
    ("scatter_", [T([100, 8]), 0, T([3, 8], LONG), 1], 0, 192 + 48),
    ("index_copy_", [T([100, 8]), 0, T([3], LONG), T([3, 8])], 0, 24 + 2 * 48),
    ("embedding_dense_backward", [T([2, 5, 8]), T([2, 5], LONG), 4, -1, False], 80, 160 + 80 + 64),
    ("nll_loss_forward", [T([6, 1000]), T([6], LONG), None, 1, -100], 6, 48 + 12),
    ("nll_loss_backward", [T([]), T([6, 1000]), T([6], LONG), None, 1, -100, T([])], 6, 48 + 12),
    ("upsample_bilinear2d", [IMAGE, [20, 20], False], 8 * 6400, 2 * (1600 + 6400)),
    ("upsample_nearest2d_backward", [IMAGE, [10, 10], [2, 8, 5, 5]], 0, 2 * (1600 + 400)),
    ("upsample_nearest2d", [IMAGE, None, [2.0, 2.0]], None, None),
    ("_fft_r2c", [T([3, 16], "float"), [1], 0, True], 2.5 * 48 * 4, 4 * 48 + 8 * 27),
    ("_fft_c2r", [T([3, 9], "c10::complex<float>"), [1], 0, 16], 2.5 * 48 * 4, 4 * 48 + 8 * 27),
    ("sort", [T([4, 8]), False, -1, False], 32 * 3, 64 + 32 * 10),
    ("sort", [T([4, 8]), 0, False], 32 * 2, 64 + 32 * 10),
    ("topk", [T([4, 8]), 2, -1, True, True], 32, 64 + 8 * 10),
    ("_cudnn_rnn", [T([5, 2, 3]), *[None] * 5, *LSTM], 2 * 10 * LSTM_WEIGHTS, 2 * (30 + LSTM_WEIGHTS + 80)),
    (
        "_cudnn_rnn_backward",
        [T([5, 2, 3]), *[None] * 9, *LSTM, [], None, None, [True] * 4],
        4 * 10 * LSTM_WEIGHTS,
        4 * (30 + LSTM_WEIGHTS + 80),
    ),
    ("sort", [T([8])], None, None),
    ("nonzero", [T([8])], None, None),
]


@pytest.fixture
def ops(query, tmp_path):
    def read(trace, view="ops", **params):
        return by_name(query(view, trace.write(tmp_path / "h.pt.trace.json"), peak=PEAKS, **params)["rows"])

    return read


@pytest.mark.parametrize(("name", "values", "flops", "size"), CASES)
def test_formulas(ops, name, values, flops, size):
    row = ops(Operators().call((f"aten::{name}", inputs(*values)), kernel="Cat<OpaqueType<4u>>"))[f"aten::{name}"]
    assert (row["flops"], row["bytes"]) == (flops, size)
    assert row["flops_source"] == row["bytes_source"] == (None if flops is None else "shapes")


@pytest.mark.parametrize(
    ("name", "values", "flops"),
    [
        ("flash_attn_3::fwd", flash_3(QUERY, KEY, False), 2 * 16 * 300 * 32),
        ("flash_attn_3::_flash_attn_forward", flash_3(QUERY, KEY, True), 2 * 16 * sum(range(21, 31)) * 32),
        ("flash_attn_3::fwd", flash_3(PACKED, PACKED, True, starts=STARTS, longest=10), 2 * 24 * 55 * 32),
        ("flash_attn_3::fwd", flash_3(PACKED, PACKED, False, starts=T([2], "int"), longest=64), 2 * 8 * 900 * 32),
        ("flash_attn_3::fwd", flash_3(QUERY, KEY, True, pages=T([2, 1], "int")), None),
        ("flash_attn_3::bwd", [QUERY, QUERY, KEY, KEY, *[None] * 12, False, -1, -1], 2 * 16 * 300 * 80),
        ("flash_attn_3::_flash_attn_backward", [*[PACKED] * 5, None, STARTS, STARTS, None, None, 10, 10], 4800 * 80),
        ("flash_attn::_flash_attn_varlen_forward", [*[PACKED] * 3, STARTS, STARTS, 10, 10, 0, 1, True], 2640 * 32),
        ("flash_attn::_flash_attn_varlen_backward", [*[PACKED] * 9, STARTS, STARTS, 10, 10, 0, 1, True], 2640 * 80),
        ("triton_tem_fused_flex_attention_0", flex(blocks=1), 2 * 16 * 300 * 32),
        ("triton_tem_fused_zeros_1", flex(T([2, 8, 10], "float"), *BY_HEAD, blocks=1), 2 * 16 * 300 * 80),
        ("triton_tem_fused_flex_attention_0", flex(blocks=4), None),
        ("triton_tem_fused_mm_0", [T([3, 5]), T([5, 7]), T([3, 7])], None),
        ("_C::cutlass_scaled_fp4_mm", [T([3, 7]), T([3, 8], "unsigned char"), T([7, 8], "unsigned char")], 672),
    ],
)
def test_operators_outside_aten(ops, name, values, flops):
    assert ops(Operators().call((name, inputs(*values))))[name]["matrix_flops"] == flops


def test_a_window_keeps_the_pairs_that_its_mask_keeps(ops):
    dice, trace, expected = random.Random(3), Operators(), 0
    for _ in range(200):
        queries, keys, causal = dice.randint(1, 9), dice.randint(1, 9), dice.random() < 0.5
        left, right = dice.randint(-1, 10), dice.randint(-1, 10)
        values = flash_3(T([1, queries, 1, 1]), T([1, keys, 1, 1]), causal, (left, right))
        trace.call(("flash_attn_3::fwd", inputs(*values)))
        ahead = [key - query - (keys - queries) for query in range(queries) for key in range(keys)]
        expected += 4 * sum(
            (left < 0 or by >= -left) and (by <= 0 if causal else right < 0 or by <= right) for by in ahead
        )
    assert ops(trace)["flash_attn_3::fwd"]["flops"] == expected


def test_packed_sequences_of_unequal_lengths_get_an_upper_bound(query, tmp_path):
    call = ("flash_attn_3::fwd", inputs(*flash_3(PACKED, PACKED, False, starts=STARTS, longest=12)))
    (row,) = query("roofline", Operators().call(call).write(tmp_path / "h.pt.trace.json"), peak=PEAKS)["rows"]
    # The three sequences have 30 positions, and the most pairs if their lengths are 12, 12 and 6.
    assert 2 * 8 * (144 + 144 + 36) * 32 <= row["flops"] == 2 * 8 * 30 * 12 * 32
    assert row["upper_bound"] == "cost" and row["basis"].startswith("At most")


def test_fp4_is_rated_against_its_own_ceiling(query, tmp_path):
    call = ("aten::_scaled_mm", inputs(T([4096, 2048], FP4), T([2048, 4096], FP4), T([8], FP8), T([8], FP8)))
    path = Operators().call(call, duration_ns=10**6).write(tmp_path / "h.pt.trace.json")
    (row,) = query("roofline", path, chip="b200")["rows"]
    assert (row["data_type"], row["ideal_ns"]) == ("f4", pytest.approx(2 * 4096**3 / 9e6, rel=1e-3))


def test_only_the_innermost_operator_bears_a_cost(ops):
    linear, product = inputs(T([3, 5]), T([7, 5])), inputs(T([3, 5]), T([5, 7]))
    trace = Operators().call(("aten::linear", linear), ("aten::matmul", product), ("aten::mm", product))
    trace.call(("aten::relu", inputs(T([8]))), ("aten::clamp_min", inputs(T([8]), 0)))
    flops = {name: row["flops"] for name, row in ops(trace).items() if row["flops"] is not None}
    assert flops == {"aten::mm": 210, "aten::clamp_min": 8}
    assert sum(row["flops"] for row in ops(trace, group="module").values()) == 218


def test_a_conversion_inside_an_operator_leaves_it_its_cost(ops):
    trace = Trace()
    trace.operator("aten::mul", 0, 100, inputs(T([8]), T([8], "float")))
    trace.operator("aten::copy_", 10, 30, inputs(T([8], "float"), T([8])))
    rows = ops(trace, "roofline")
    assert {name: (row["time_ns"], row["bytes"]) for name, row in rows.items()} == {
        "aten::mul": (70, 80),
        "aten::copy_": (30, 48),
    }


def test_the_time_of_an_unknown_operator_inside_counts_towards_the_cost(ops):
    trace = Operators().call(("aten::mm", inputs(T([30, 50]), T([50, 70]))), ("vendor::gemm", {}), duration_ns=2000)
    (row,) = ops(trace, "roofline").values()
    assert (row["name"], row["time_ns"], row["flops_per_s"]) == ("aten::mm", 2000, 210_000 / 2e-6)


def test_an_operator_that_launched_nothing_does_not_raise_the_rate(ops):
    product = ("aten::mm", inputs(T([30, 50]), T([50, 70])))
    row = ops(Operators().call(product).call(product, kernel=None))["aten::mm"]
    assert (row["flops"], row["flops_per_s"]) == (420_000, 210_000 / 1e-6)


def test_a_generated_kernel_passes_over_its_buffers_unless_it_indexes_them(ops):
    buffers = inputs(T([8]), T([8], "float"), 8)
    rows = ops(Operators().call(("triton_poi_fused_mul_0", buffers)).call(("triton_poi_fused_embedding_1", buffers)))
    assert {name: row["bytes"] for name, row in rows.items() if row["bytes"]} == {"triton_poi_fused_mul_0": 48}


def test_flops_in_the_file_win(ops):
    row = ops(Operators().call(("aten::mm", inputs(T([3, 5]), T([5, 7])) | {"flops": 99})))["aten::mm"]
    assert (row["flops"], row["flops_source"], row["bytes_source"]) == (99, "file", "shapes")


def test_an_old_trace_gives_a_convolution_through_its_gradient(ops):
    def old(*values):
        return {key: value for key, value in inputs(*values).items() if key in ("Input Dims", "Input type")}

    trace = Operators().call(("aten::cudnn_convolution", old(IMAGE, WEIGHT) | {"Sequence number": 5}))
    assert ops(trace)["aten::cudnn_convolution"]["flops"] is None
    trace.call(
        ("CudnnConvolutionBackward", old(GRADIENT) | {"Sequence number": 5}),
        ("aten::cudnn_convolution_backward", old(IMAGE, GRADIENT, WEIGHT)),
        ("aten::cudnn_convolution_backward_weight", old(None, GRADIENT, IMAGE)),
    )
    flops = {name: row["flops"] for name, row in ops(trace).items() if row["flops"]}
    assert flops == {"aten::cudnn_convolution": CONVOLUTION, "aten::cudnn_convolution_backward_weight": CONVOLUTION}


@pytest.mark.parametrize(
    ("collective", "count_in", "count_out", "sent"),
    [("allreduce", 800, 800, 2400), ("_allgather_base", 200, 800, 1200), ("_reduce_scatter_base", 800, 200, 1200)],
)
def test_collectives(ops, collective, count_in, count_out, sent):
    args = {"Collective name": collective, "In msg nelems": count_in, "Out msg nelems": count_out}
    args |= {"dtype": "BFloat16", "Group size": 4}
    (row,) = ops(Operators().call(("record_param_comms", args), kernel="ncclDevKernel"), "roofline").values()
    assert (row["link_bytes"], row["ideal_ns"], row["bound"]) == (sent, sent / 100, "communication")


def test_absurd_inputs_break_nothing(query, tmp_path):
    dice = random.Random(7)
    numbers = [0, 1, -1, 3, 2**63, 1e308, -1e308, "nan", "inf", "", "[", '"', True, None, [], [[]], [2] * 40]
    types = ["float", "TensorList", "", "c10::BFloat16", "?"]
    trace = Operators()
    for name, values, _, _ in CASES * 40:
        damaged = list(values)
        for _ in range(dice.randint(1, 3)):
            some = dice.choices(numbers, k=dice.randint(0, 5))
            damaged[dice.randrange(len(damaged))] = dice.choice([T(some, dice.choice(types), some), some, *numbers])
        trace.call((f"aten::{name}", inputs(*damaged)), duration_ns=dice.choice([0, 1, 10**9]))
    path = trace.write(tmp_path / "h.pt.trace.json")
    rows = query("roofline", path, peak=PEAKS, limit=10_000)["rows"]
    assert len(rows) > 100
    assert all(0 <= (row[key] or 0) < 1e40 for row in rows for key in ("flops", "bytes", "ideal_ns", "lost_ns"))
    assert query("overview", path, peak=PEAKS)["coverage"]["share"] > 0
