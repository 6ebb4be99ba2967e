"""A row's id finds that row again, and a group's id finds exactly its members, in every view of ops."""

import random

import pytest
from pytest import approx
from support import SAMPLES

GROUPS = ("category", "module", "scope", "source")
REAL = ["kineto-rocm-mi300-qwen-memory", "kineto-h100-qwen-memory", "jax-cpu-transformer"]


@pytest.fixture(params=[*SAMPLES, *REAL])
def server(request, serve, sample):
    return serve(
        sample(request.param) if request.param in SAMPLES else request.getfixturevalue("corpus") / request.param
    )


def some(rows):
    return random.Random(len(rows)).sample(rows, min(len(rows), 4))


def nodes(node):
    yield node
    for child in node.get("children", []):
        yield from nodes(child)


def test_an_id_is_unique_and_finds_its_row(server):
    for view, params in [("kernels", {}), ("roofline", {}), *(("ops", {"group": each}) for each in ("op", *GROUPS))]:
        rows = server.rows(view, **params)
        assert len({row["id"] for row in rows}) == len(rows)
        for row in some(rows):
            assert server.get(view, row=row["id"], **params)["rows"] == [row]


def test_the_ops_of_a_group_add_up_to_it(server):
    for group in GROUPS:
        for row in some(server.rows("ops", group=group)):
            reply = server.get("ops", within=row["id"], limit=100_000)
            assert reply["within"] == [{"id": row["id"], "type": group, "name": row["name"]}]
            assert (reply["self_ns"], sum(op["count"] for op in reply["rows"])) == (row["self_ns"], row["count"])


def test_a_card_has_the_figures_of_its_node_and_of_its_roofline_row(server):
    for by in ("program", "scope", "source"):
        tree = [node for node in nodes(server.get("op_profile", by=by)["root"]) if node["type"] != "fused"]
        assert len({node["id"] for node in tree}) == len(tree)
        for node in some([node for node in tree if node["type"] == "op"]):
            card = server.get("op", id=node["op_id"], within=node["within"], side="device")
            assert [card[key] for key in ("name", "self_ns", "count")] == [
                node[key] for key in ("name", "self_ns", "count")
            ]
            assert card["runs"]["total"] == node["count"]
            assert sum(line["self_ns"] for line in card["sources"]) == approx(node["self_ns"])
    for row in some([row for row in server.rows("roofline") if row["ideal_ns"]]):
        card = server.get("op", id=row["id"])
        assert (card["id"], card["data_type"]) == (row["op_id"], row["data_type"])
        assert (card["cost_ns"], card["ideal_ns"]) == approx((row["time_ns"], row["ideal_ns"]))


def test_a_scope_has_one_self_time_in_the_tree_and_in_the_table(server):
    def scopes(node, path):
        for child in node["children"]:
            if child["type"] == "scope":
                yield "/".join([*path, child["name"]]), child["direct_ns"]
                yield from scopes(child, [*path, child["name"]])

    in_tree = {name: time for name, time in scopes(server.get("op_profile", by="scope")["root"], []) if time}
    assert in_tree == {row["name"]: row["self_ns"] for row in server.rows("ops", group="scope") if row["self_ns"]}


def test_the_kernels_within_an_op_are_those_of_its_card(server):
    for op_id in some(sorted({kernel["op_id"] for kernel in server.rows("kernels")} - {None})):
        launched = server.get("op", id=op_id)["kernels"]
        assert {row["id"]: (row["count"], row["total_ns"]) for row in server.rows("kernels", within=op_id)} == {
            row["kernel_id"]: (row["count"], row["total_ns"]) for row in launched if row["kernel_id"]
        }


def test_an_id_does_not_depend_on_the_selection(serve, sample):
    server = serve(sample("pytorch-gpu-2rank"))
    step, host = server.rows("steps")[1], server.rows("hosts")[1]["name"]
    for view in ("ops", "kernels", "roofline"):
        whole = {row["id"]: row["name"] for row in server.rows(view)}
        part = server.rows(view, host=host, start_ns=step["start_ns"], end_ns=step["start_ns"] + step["duration_ns"])
        assert part and all(whole[row["id"]] == row["name"] for row in part)


def test_an_id_that_names_nothing(serve, sample):
    server = serve(sample("pytorch-gpu"))
    for unknown in ("0" * 15 + "1", "4" * 16, "f" * 16):
        reply = server.get("ops", within=unknown)
        assert (reply["rows"], reply["within"]) == ([], [{"id": unknown, "type": None, "name": None}])
        assert server.get("ops", row=unknown)["total"] == 0
        assert server.fetch("op", id=unknown).status == 404
    for malformed in ("x", "0" * 16, "4" * 17, "4" * 16 + ",", ",".join(["4" * 16] * 9)):
        assert server.fetch("ops", within=malformed).status == 400
