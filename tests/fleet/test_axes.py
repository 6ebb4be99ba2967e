"""The mesh axis or process group of each collective, and the totals by it."""

import pytest
from support.ranks import MS, US, collective, group_args, rank_trace, write_ranks
from support.xspace import Space

SHARDY = ', frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["data"=2, "stage"=1, "model"=4]>}}'
# An op's attributes, its axes in that mesh, and the shape of its groups.
GROUPS = [
    ("replica_groups={{0,4},{1,5},{2,6},{3,7}}", "data", "2 devices, stride 4"),
    ("replica_groups=[4,2]<=[2,4]T(1,0)", "data", "2 devices, stride 4"),
    ("replica_groups=[2,4]<=[8]", "model", "4 devices, stride 1"),
    (
        "replica_groups=mesh['axis_0'=1,'axis_1'=4,'axis_2'=2], device_ids=([2,4]T(1,0)) {'axis_1'}",
        "model",
        "4 devices, stride 1",
    ),
    ("replica_groups=[1,8]<=[8]", "data × model", "8 devices, stride 1"),
    ("replica_groups={}", "data × model", None),
    ("replica_groups=[4,2]<=[8]", "model (2 of 4)", "2 devices, stride 1"),
    ("replica_groups={{0,1,4,5},{2,3,6,7}}", "data × model (2 of 4)", "2 × 2 devices, strides 4 and 1"),
    ("replica_groups={{0,7},{1,6},{2,5},{3,4}}", None, "2 devices"),
    ("source_target_pairs={{0,1},{1,2},{2,3},{4,5},{5,6},{6,7}}", "model", "4 devices, stride 1"),
]


def module_text(header: str, attributes: list[str]) -> str:
    opcodes = ["collective-permute" if "pairs" in text else "all-to-all" for text in attributes]
    lines = [f"  %op.{n} = f32[8]{{0}} {opcodes[n]}(f32[8]{{0}} %x), {text}\n" for n, text in enumerate(attributes)]
    body = "".join(lines).replace(f"  %op.{len(lines) - 1} ", f"  ROOT %op.{len(lines) - 1} ")
    entry = "ENTRY %main (x: f32[8]) -> f32[8] {\n  %x = f32[8]{0} parameter(0)\n"
    return f"HloModule jit_step{header}\n\n{entry}{body}}}\n"


def write_run(folder, attributes, earlier_header):
    """A capture in which op n takes n + 1 ms, beside the dump of its program."""
    text, space = module_text("", attributes), Space()
    plane = space.plane("/device:TPU:0", device_type_string="TPU v4")
    ops = plane.line("XLA Ops")
    for n, line in enumerate(text.splitlines()[4:-1]):
        stats = {"hlo_category": "collective-permute" if "pairs" in line else "all-to-all", "program_id": 5}
        op = plane.metadata(line.replace("ROOT", "").strip(), f"op.{n}", stats)
        ops.event(op, 20 * n * MS, (n + 1) * MS)
    space.write(folder / "host.xplane.pb")
    (folder / "module_0005.jit_step.after_optimizations.txt").write_text(text)
    (folder / "module_0005.jit_step.before_optimizations.txt").write_text(module_text(earlier_header, attributes[:1]))
    return folder


def test_axes_are_named_from_the_program_before_optimisation(query, tmp_path):
    write_run(tmp_path, [attributes for attributes, _, _ in GROUPS], SHARDY)
    reply = query("communication", tmp_path, sort="total_ns")
    assert [(row["axis"], row["group_shape"]) for row in reply["rows"]] == [(axis, shape) for _, axis, shape in GROUPS]
    by_axis = {row["name"]: row for row in query("communication", tmp_path, group="axis")["rows"]}
    assert {name: row["total_ns"] / MS for name, row in by_axis.items()} == {
        "data": 3,
        "model": 17,
        "data × model": 11,
        "model (2 of 4)": 7,
        "data × model (2 of 4)": 8,
        "2 devices": 9,
    }
    assert (by_axis["model"]["types"], by_axis["model"]["count"]) == (["all-to-all", "collective-permute"], 3)
    assert {row["name"]: row for row in reply["axes"]} == by_axis
    planned = {row["name"]: row["axis"] for row in query("instructions", tmp_path)["rows"]}
    assert [planned[f"op.{n}"] for n in range(len(GROUPS))] == [axis for _, axis, _ in GROUPS]


@pytest.mark.parametrize(
    ("header", "attributes", "axis"),
    [
        ("", "replica_groups=mesh['axis_0'=2,'axis_1'=4] {'axis_1'}", None),
        ("", "replica_groups=mesh['x'=2,'y'=4] {'y'}", "y"),
        (
            "",
            """replica_groups=[2,4]<=[8], metadata={op_name="jit(f)/psum[axes=('y',) axis_index_groups=None]"}""",
            "y",
        ),
        ("", """replica_groups=[2,4]<=[8], metadata={op_name="jit(f)/reduce_sum[axes=(0,)]"}""", None),
        ("", """replica_groups=[2,4]<=[8], metadata={op_name="pjit[mesh=Mesh('x': 2, 'y': 4)]/dot"}""", "y"),
        (SHARDY.replace("=4", "=8"), "replica_groups=[2,4]<=[8]", None),
        (SHARDY.replace("]>", "], device_ids=[7,6,5,4,3,2,1,0]>"), "replica_groups=[2,4]<=[8]", None),
        (SHARDY.replace(">}", '>, other = #sdy.mesh<["x"=2, "y"=4]>}'), "replica_groups=[2,4]<=[8]", None),
    ],
)
def test_a_name_is_given_only_where_one_is_recorded(query, tmp_path, header, attributes, axis):
    (row,) = query("communication", write_run(tmp_path, [attributes], header))["axes"]
    assert (row["axis"], row["name"]) == (axis, axis or "4 devices, stride 1")


def test_process_groups(query, tmp_path):
    trace = rank_trace(0, 128, {"mesh_tp": [0, 1, 2, 3], "undefined": [0, 4, 8]})
    cut = {**group_args("7", [0] * 64), "Process Group Ranks": "[0, 2, 4, 6, ..., 126]"}
    calls = [
        group_args("9", [0, 64], description="DATA_PARALLEL_GROUP"),
        {**group_args("1", [0, 1, 2, 3]), "Process Group Ranks": "[]"},
        group_args("2", [0, 4, 8], description="undefined"),
        cut,
        None,
    ]
    for n, args in enumerate(calls):
        collective(trace, n * MS, n * MS + (n + 1) * US, args)
    rows = query("communication", write_ranks(tmp_path, [trace]), group="axis", sort="total_ns")["rows"]
    assert [(row["name"], row["axis"], row["group_shape"]) for row in rows] == [
        ("DATA_PARALLEL_GROUP", "DATA_PARALLEL_GROUP", "2 ranks, stride 64"),
        ("mesh_tp", "mesh_tp", "4 ranks, stride 1"),
        ("3 ranks, stride 4", None, "3 ranks, stride 4"),
        ("64 ranks, stride 2", None, "64 ranks, stride 2"),
        ("(group not recorded)", None, None),
    ]
    assert b'"process_group.2":" [0,4,8]"' in query.raw("overview", tmp_path)


@pytest.mark.parametrize(
    ("capture", "name"),
    [
        ("kineto-a100-nccl-collective-args", "default_pg"),
        ("kineto-h800-deepseek-train", "(group not recorded)"),
        ("tpu-v6e-4chip-inference", "2 devices, stride 4"),
    ],
)
def test_real_captures(query, corpus, capture, name):
    reply = query("communication", corpus / capture)
    assert [(row["name"], row["total_ns"]) for row in reply["axes"]] == [
        (name, pytest.approx(sum(row["total_ns"] for row in reply["rows"])))
    ]


def test_the_dump_of_maxtext_names_its_mesh(query, corpus):
    rows = query("instructions", corpus / "nvidia-h100-maxtext-hlo", only="collectives")["rows"]
    assert {row["axis"] for row in rows} == {"fsdp"}
