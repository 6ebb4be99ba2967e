"""Ragged and scaled dots count as products wherever dots do."""

import pytest
from support import Space
from support.scan import by_name


@pytest.mark.parametrize("opcode", ["dot", "ragged-dot", "scaled-dot"])
def test_the_stated_flops_of_a_dot_are_matrix_flops(query, tmp_path, opcode):
    space = Space()
    plane = space.plane("/device:TPU:0")
    line = f"%product = bf16[8,4] {opcode}(bf16[8,2] %a, bf16[2,4] %b)"
    stats = {"hlo_category": "non-fusion elementwise", "flops": 128, "bytes_accessed": 112}
    plane.line("XLA Ops").event(plane.metadata(line, "product", stats), 0, 1000)
    assert by_name(query("ops", space.write(tmp_path / "h.xplane.pb"))["rows"])["product"]["matrix_flops"] == 128
