"""A host of a TPU job on several slices, with Megascale's ops and messages. Times are nanoseconds."""

from collections.abc import Sequence

from .. import wire
from ..hlo import Instruction, Program
from ..ranks import MS, US
from ..xspace import Space, Unsigned, Value

SLICE_STEP_NS, SLICE_ARRAY, SLICE_ARRAY_BYTES = 10 * MS, "f32[1024,1024]", 4 << 20
# The name and type of each transfer, and when its recv-done starts and ends, in microseconds of a step.
SLICE_TRANSFERS = (("all-reduce.7_0", "ALL_REDUCE", 4000, 7000), ("all-gather.9_1", "ALL_GATHER", 8000, 8100))


def multi_slice(
    slice_id: int = 0,
    *,
    slices: int = 4,
    steps: int = 3,
    devices: int = 2,
    sources: Sequence[str] = ("host", "plane"),
    groups_in: str = "stat",
    latency_us: int = 2000,
) -> Space:
    """Transfer n starts at 100 + 100 n µs, with 10 µs each of send and recv. Its send-done takes the 20 µs before its
    recv-done. Each device receives two messages of 3 MiB for each transfer, the second 1 ms after the first, and one
    from its own slice. `groups_in` is "stat" or "target", for where the groups are stated, or "" for nowhere.
    """
    program, parts = Program("jit_step", 7), f"({SLICE_ARRAY}, u32[], token[])"
    instructions = [Instruction("x", "parameter", SLICE_ARRAY), Instruction("token", "after-all", "token[]")]
    tails, schedule = {}, []
    for n, (rendezvous, kind, waits_us, ends_us) in enumerate(SLICE_TRANSFERS):
        attributes = {
            "_xla_host_transfer_handler_name": "xla_megascale_runtime",
            "_xla_host_transfer_rendezvous": rendezvous,
            "_xla_megascale_transfer_type": kind,
        } | ({"_xla_megascale_target": f"{{1:{slices}}}x{{0:{devices - 1}}}"} if groups_in == "target" else {})
        text = ",".join(f'{key}="{value}"' for key, value in attributes.items())
        entries = b"".join(wire.nested(1, wire.nested(1, k) + wire.nested(2, v)) for k, v in attributes.items())
        for opcode, shape, operands, channel, start_us, length_us in (
            ("send", parts, ["x", "token"], 1, 100 + 100 * n, 10),
            ("recv", parts, ["token"], 2, 110 + 100 * n, 10),
            ("send-done", "token[]", [f"send.{n}"], 1, waits_us - 20, 20),
            ("recv-done", f"({SLICE_ARRAY}, token[])", [f"recv.{n}"], 2, waits_us, ends_us - waits_us),
        ):
            name, starts = f"{opcode}.{n}", "-" not in opcode
            fields = wire.integer(26, 2 * n + channel) + wire.integer(47, 1) + wire.nonempty(68, entries * starts)
            instructions.append(Instruction(name, opcode, shape, operands, more_fields=fields))
            tails[name] = f", channel_id={2 * n + channel}, is_host_transfer=true"
            tails[name] += f", frontend_attributes={{{text}}}" * starts
            schedule.append((start_us, length_us, name))
    instructions.append(Instruction("tanh", "tanh", SLICE_ARRAY, ["x"]))
    program.computation("main", *instructions)
    schedule = sorted([*schedule, (300, 3600, "tanh"), (7000, 900, "tanh")])

    space = Space(f"slice-{slice_id}", start_ns=10**18)
    members = b"".join(wire.nested(1, wire.nonzero(1, number)) for number in range(slices))
    for device in range(devices):
        plane = space.plane(f"/device:TPU:{device}", device_type_string="TPU v5")
        modules, ops = plane.line("XLA Modules"), plane.line("XLA Ops")
        for step in range(steps):
            modules.event(program.full_name, step * SLICE_STEP_NS + 50 * US, 9 * MS, {"run_id": Unsigned(step + 1)})
            for start_us, length_us, name in schedule:
                opcode = program.instructions[name].opcode
                stats: dict[str, Value] = {"program_id": Unsigned(program.id)}
                stats["hlo_category"] = f"host {opcode}" if name in tails else "loop fusion"
                if opcode == "send" and groups_in == "stat":
                    stats["dcn_collective_info"] = wire.nested(2, members) * devices
                op = plane.metadata(program.text(name) + tails.get(name, ""), name, stats)
                ops.event(op, step * SLICE_STEP_NS + start_us * US, length_us * US)
    space.add_program(program)

    thread = space.plane("/host:CPU").line("megascale_transport/71")
    actions = space.plane("/device:CUSTOM:Megascale Trace").line("actions") if "plane" in sources else None
    messages = [
        (step, step * SLICE_STEP_NS + (ends_us - early_us) * US, rendezvous, device, (slice_id + hop) % slices)
        for step in range(steps)
        for rendezvous, _, _, ends_us in SLICE_TRANSFERS
        for early_us, hop in ((1100, 1), (600, 0), (100, 1))
        for device in range(devices)
    ]
    for step, arrival_ns, rendezvous, device, peer in sorted(messages):
        if "host" in sources:
            stats = {
                "dcn_label": rendezvous,
                "dcn_source_slice_id": peer,
                "dcn_source_per_slice_device_id": device,
                "dcn_destination_slice_id": slice_id,
                "dcn_destination_per_slice_device_id": device,
                "dcn_chunk": 0,
                "dcn_loop_index": 0,
                "payload_size_bytes": 3 << 20,
                "duration_us": latency_us,
            }
            thread.event("MegaScale: Communication Transport Receive", arrival_ns, US, stats)
        if actions:
            own, other = (100_000 * (number + 1) + device for number in (slice_id, peer))
            key: dict[str, Value] = {"graph_key": f"device_{own}_gid_{rendezvous}$l{step}^i0"}
            received = {"buffer_sizes": f"s{other}->{own}d|$c0={1 << 20},s{other}->{own}d|$c1={2 << 20}"}
            latency = {"network_transport_latency_us": Unsigned(latency_us), "action_duration_ns": 5 * MS}
            sent: dict[str, Value] = {"buffer_sizes": f"s{own}->{other}d|$c0={3 << 20}", "action_duration_ns": 250 * US}
            actions.event("NetworkSend END", arrival_ns - 20 * US, 10 * US, key | sent)
            actions.event("NetworkReceive END", arrival_ns - 10 * US, 10 * US, key | received | latency)
    return space
