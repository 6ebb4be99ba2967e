"""Uneven work among the devices that hold a model's experts."""

import pytest
from support.parallelism.experts import TOKEN_ELEMENTS, TOKEN_NS, expert_parallel
from support.ranks import MS, US, rank_trace, write_ranks
from support.xspace import Space


def column(reply, key):
    return [row[key] for row in sorted(reply["rows"], key=lambda row: row["id"])]


def test_a_favoured_rank(query, tmp_path):
    reply = query("experts", write_ranks(tmp_path, expert_parallel([[500, 2000, 1000, 500]] * 3)))
    assert (reply["imbalance"], reply["exchange_count"], reply["busiest"]) == (2, 3, "rank1 GPU 0")
    assert column(reply, "load") == column(reply, "received_load") == [0.5, 2, 1, 0.5]
    assert column(reply, "received_bytes") == [3 * tokens * TOKEN_ELEMENTS * 4 for tokens in (500, 2000, 1000, 500)]
    assert column(reply, "waiting_ns") == [3 * tokens * TOKEN_NS for tokens in (1500, 0, 1000, 1500)]
    assert "the router favours its experts" in reply["verdict"]
    assert query("timeline", tmp_path)["has_experts"]


def test_a_slow_device_is_not_blamed_on_the_router(query, tmp_path):
    reply = query("experts", write_ranks(tmp_path, expert_parallel([[1000] * 4] * 2, slowness=[1, 1, 2, 1])))
    assert (reply["imbalance"], reply["busiest"], column(reply, "received_load")) == (1.6, "rank2 GPU 0", [1] * 4)
    assert "the device is slow" in reply["verdict"]


def test_layers_that_favour_different_ranks_do_not_cancel(query, tmp_path):
    write_ranks(tmp_path, expert_parallel([[1500, 500], [500, 1500], [1000, 1000]]))
    reply = query("experts", tmp_path)
    assert (reply["imbalance"], reply["busiest"], column(reply, "load")) == (pytest.approx(4 / 3), None, [1, 1])
    first_layer = query("experts", tmp_path, start_ns=0, end_ns=2400 * US, host="rank1")
    assert (first_layer["imbalance"], column(first_layer, "load"), first_layer["expert_ns"]) == (1.5, [0.5], 500 * US)


def test_dense_products_are_no_experts(query, tmp_path):
    write_ranks(tmp_path, expert_parallel([[500, 1500]], kernel="void grouped_gemm::cuda::dense::GemmKernel()"))
    assert "unavailable" in query("experts", tmp_path)
    assert not query("timeline", tmp_path)["has_experts"]


def test_ops_inside_a_module_of_experts(query, tmp_path):
    trace = rank_trace(0, 1)
    for number, module in enumerate(("SequentialMLP_0", "SharedExpertMLP_0", "Linear_0")):
        trace.python(f"nn.Module: {module}", number * MS, 100 * US)
        trace.operator("aten::mm", number * MS + US, 50 * US)
        trace.launch(
            "gemm", at_ns=number * MS + 2 * US, start_ns=number * MS + 99 * US, duration_ns=(1 + number) * 200 * US
        )
    assert query("experts", write_ranks(tmp_path, [trace]))["expert_ns"] == 200 * US


def test_the_devices_of_one_tpu_host_are_compared_within_their_groups(query, tmp_path):
    space = Space()
    for device, (work_us, end_us) in enumerate([(100, 400), (300, 400), (600, 700), (600, 700)]):
        plane = space.plane(f"/device:TPU:{device}", device_type_string="TPU v4")
        product = plane.metadata("%gmm.1 = f32[8] custom-call()", "gmm.1", {"hlo_category": "custom-call"})
        line = "%all-to-all.1 = f32[8] all-to-all(f32[8] %gmm.1), replica_groups={{0,1},{2,3}}"
        exchange = plane.metadata(line, "all-to-all.1", {"hlo_category": "all-to-all"})
        plane.line("XLA Ops").event(product, 0, work_us * US).event(exchange, work_us * US, (end_us - work_us) * US)
    reply = query("experts", space.write(tmp_path / "host.xplane.pb"))
    assert (column(reply, "load"), column(reply, "received_bytes")) == ([0.5, 1.5, 1, 1], [None] * 4)


def test_one_rank_of_deepseek_has_a_time_and_no_comparison(query, corpus):
    reply = query("experts", corpus / "kineto-h800-deepseek-train")
    kernels = query("kernels", corpus / "kineto-h800-deepseek-train", q="m_grouped")["rows"]
    assert reply["expert_ns"] == sum(row["total_ns"] for row in kernels) > 20 * MS
    assert (reply["imbalance"], column(reply, "load"), reply["waiting_ns"]) == (None, [None], None)
