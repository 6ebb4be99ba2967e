"""Meshes, groups and Megascale's arguments that are cut short or garbled still give an answer."""

import random

from support.ranks import MS, SEND_RECV, US, collective, group_args, rank_trace, write_ranks
from support.xspace import Space

PIECES = [*"{}[]()$=:,'\\x0 ", "...", "->", "9" * 30, "-1"]


def garbled(text, count):
    dice = random.Random(text)
    for _ in range(count):
        at = dice.randrange(len(text))
        yield text[:at] + dice.choice(PIECES) + text[at + dice.choice((0, 1, len(text))) :]


def test_process_groups(query, tmp_path):
    trace = rank_trace(2, 128, {"mesh_pp": [0, 2, 2, 10**9], "pipeline [": []})
    for n, ranks in enumerate(garbled("[0, 2, 4, 6, ..., 126]", 200)):
        args = {**group_args(str(n), [0] * 64, "send", description="pp"), "Process Group Ranks": ranks}
        collective(trace, n * MS, n * MS + US, args, SEND_RECV)
    write_ranks(tmp_path, [trace])
    assert [(row["axis"], row["count"]) for row in query("communication", tmp_path)["axes"]] == [("pp", 200)]
    assert query("pipeline", tmp_path)["total"] <= 1


def test_meshes(query, tmp_path):
    names = garbled("pjit[mesh=Mesh('x': 2, 'y': 4)]/psum[axes=('x', 'y')]", 200)
    lines = [
        f'op.{n} = f32[8] all-to-all(x), replica_groups=[2,4]<=[8], metadata={{op_name="{name} "}}\n'
        for n, name in enumerate(names)
    ]
    path = tmp_path / "module_0001.jit_f.after_optimizations.txt"
    path.write_text(f"HloModule jit_f\nENTRY main {{\nx = f32[8] parameter(0)\n{''.join(lines)}}}\n")
    assert query("instructions", path, only="collectives")["total"] == 200


def test_transfers_and_messages(query, tmp_path):
    space = Space()
    plane, actions = space.plane("/device:TPU:0"), space.plane("/device:CUSTOM:Megascale Trace").line("actions")
    ops = plane.line("XLA Ops")
    for n, target in enumerate(garbled("{1,2,4:7}x{0:3}", 200)):
        attributes = f'_xla_host_transfer_rendezvous="r",_xla_megascale_target="{target}"'
        line = f"%send.{n} = token[] send(token[] %t), frontend_attributes={{{attributes}}}"
        stats = {"hlo_category": "host send", "dcn_collective_info": random.Random(n).randbytes(n % 9)}
        ops.event(plane.metadata(line, f"send.{n}", stats), n * MS, US)
    for n, sizes in enumerate(garbled("s100001->200001d|$c0=1000", 200)):
        latency = (-1, 0, 5, 1 << 63, float("inf"))[n % 5]
        stats = {"graph_key": "device_1_gid_r$", "buffer_sizes": sizes, "network_transport_latency_us": latency}
        actions.event("NetworkReceive END", n * MS, US, stats)
    (row,) = query("megascale", space.write(tmp_path / "host.xplane.pb"))["rows"]
    assert (row["total_stall_ns"], row["count"], row["latency_ns"]) == (200 * US, 0, 5 * US)
