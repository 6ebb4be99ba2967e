"""Builds an HloProto: a compiled program with its instructions' metadata and stack frames."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from . import wire

Frame = tuple[str, str, int]  # file, function, line
ELEMENT_TYPES = {
    "pred": 1,
    "s8": 2,
    "s32": 4,
    "u8": 6,
    "u32": 8,
    "f16": 10,
    "f32": 11,
    "f64": 12,
    "bf16": 16,
    "f8e4m3fn": 20,
}


@dataclass
class Instruction:
    name: str
    opcode: str
    shape: str = "f32[8,128]"
    operands: Sequence[str] = ()
    calls: Sequence[str] = ()  # names of computations
    op_name: str = ""  # such as jit(step)/layer/dot_general
    stack: Sequence[Frame] = ()  # innermost first
    target: str = ""  # of a custom call
    fusion_kind: str = ""
    backend_config: str = ""
    more_fields: bytes = b""  # encoded, for what is not modelled here
    # The next three are not in the proto: a TPU's collector writes them beside its events.
    category: str = ""
    flops: int = 0
    bytes_accessed: int = 0
    id: int = 0  # set by Program.computation()


def encode_shape(shape: str) -> bytes:
    if shape.startswith("("):
        return wire.integer(2, 13) + b"".join(wire.nested(4, encode_shape(part)) for part in shape[1:-1].split(", "))
    if shape == "token[]":
        return wire.integer(2, 17)
    element, *sizes = re.findall(r"\w+", shape)
    dimensions = b"".join(wire.varint(int(size)) for size in sizes)
    layout = wire.nonempty(1, b"".join(wire.varint(axis) for axis in reversed(range(len(sizes)))))
    dynamic = wire.nonempty(6, bytes(len(sizes)))
    return wire.integer(2, ELEMENT_TYPES[element]) + wire.nonempty(3, dimensions) + wire.nested(5, layout) + dynamic


class FrameIndex:
    """A StackFrameIndexProto, whose ids count from 1."""

    def __init__(self) -> None:
        self.tables: dict[int, dict[bytes, int]] = {1: {}, 2: {}, 3: {}, 4: {}}

    def _id(self, field: int, item: bytes) -> int:
        return self.tables[field].setdefault(item, len(self.tables[field]) + 1)

    def add(self, stack: Sequence[Frame]) -> int:
        frame = 0
        for file, function, line in reversed(stack):
            names = wire.integer(1, self._id(1, file.encode())) + wire.integer(2, self._id(2, function.encode()))
            frame = self._id(4, wire.integer(1, self._id(3, names + wire.integer(3, line))) + wire.nonzero(2, frame))
        return frame

    def encode(self) -> bytes:
        return b"".join(wire.nested(field, item) for field, table in self.tables.items() for item in table)


class Program:
    """Add computations callee first: the last one is the entry. A computation's last instruction is its root."""

    def __init__(self, name: str, program_id: int) -> None:
        self.name, self.id = name, program_id
        self.full_name = f"{name}({program_id})"
        self.computations: dict[str, Sequence[Instruction]] = {}
        self.instructions: dict[str, Instruction] = {}

    def computation(self, name: str, *instructions: Instruction) -> "Program":
        self.computations[name] = instructions
        for instruction in instructions:
            instruction.id = len(self.instructions) + 1
            self.instructions[instruction.name] = instruction
        return self

    def text(self, name: str) -> str:
        """An instruction's line of HLO."""
        item = self.instructions[name]
        operands = ", ".join(f"{self.instructions[operand].shape} %{operand}" for operand in item.operands)
        keys = ["body", "condition"] if item.opcode == "while" else ["calls"]
        calls = "".join(f", {key}=%{callee}" for key, callee in zip(keys, item.calls, strict=False))
        return f"%{name} = {item.shape} {item.opcode}({operands}){calls}"

    def _computation_id(self, name: str) -> int:
        return list(self.computations).index(name) + 1

    def _encode_instruction(self, item: Instruction, frames: FrameIndex) -> bytes:
        metadata = wire.nonempty(2, item.op_name) + wire.nonzero(15, frames.add(item.stack))
        return b"".join(
            [
                wire.nested(1, item.name),
                wire.nested(2, item.opcode),
                wire.nested(3, encode_shape(item.shape)),
                wire.nested(7, metadata),
                wire.nonempty(11, item.fusion_kind or ("kLoop" if item.opcode == "fusion" else "")),
                wire.nonempty(14, b"\0" if item.opcode in ("all-gather", "all-gather-start") else b""),  # dimensions
                wire.nonempty(28, item.target),
                wire.integer(35, item.id),
                wire.nonempty(36, b"".join(wire.varint(self.instructions[name].id) for name in item.operands)),
                wire.nonempty(38, b"".join(wire.varint(self._computation_id(name)) for name in item.calls)),
                wire.nonempty(43, item.backend_config),
                item.more_fields,
            ]
        )

    def _encode_signature(self, name: str) -> bytes:
        items = self.computations[name]
        parameters = [item for item in items if item.opcode == "parameter"]
        shapes = b"".join(wire.nested(1, encode_shape(item.shape)) for item in parameters)
        names = b"".join(wire.nested(3, item.name) for item in parameters)
        return shapes + wire.nested(2, encode_shape(items[-1].shape)) + names

    def encode(self) -> bytes:
        frames, entry = FrameIndex(), list(self.computations)[-1]
        module = wire.nested(1, self.name) + wire.nested(2, entry)
        for name, items in self.computations.items():
            body = b"".join(wire.nested(2, self._encode_instruction(item, frames)) for item in items)
            ids = wire.integer(5, self._computation_id(name)) + wire.integer(6, items[-1].id)
            module += wire.nested(3, wire.nested(1, name) + body + ids)
        module += wire.nested(4, self._encode_signature(entry))
        module += wire.nonzero(5, self.id) + wire.integer(6, self._computation_id(entry))
        return wire.nested(1, module + wire.nonempty(17, frames.encode()))
