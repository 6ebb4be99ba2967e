"""Holds newer PyTorch operators and TensorFlow's ops to the frameworks' own counts, as stored by record_costs.py."""

import json
from pathlib import Path

import pytest
from support.operators import Operators
from support.scan import by_name

FOLDER = Path(__file__).with_name("costs")


@pytest.mark.parametrize("call", json.loads((FOLDER / "torch.json").read_text()), ids=lambda call: call["name"])
def test_pytorch_operators(query, tmp_path, call):
    path = Operators().call((call["name"], call["inputs"])).write(tmp_path / "h.pt.trace.json")
    assert by_name(query("ops", path)["rows"])[call["name"]]["matrix_flops"] == call["flops"]


def test_tensorflow_ops(query):
    counted = json.loads((FOLDER / "tensorflow.json").read_text())["flops"]
    # A gradient multiplies the same pairs as its forward op. TensorFlow's formulas take a convolution's result to be as
    # wide as its input, which is too much without padding, and it has none for a depthwise gradient or an Einsum.
    expected = counted | {
        f"gradient_tape/{scope}Backprop{which}": counted[forward]
        for scope, forward in [
            ("valid/Conv2D", "valid/Conv2D"),
            ("depthwise/depthwise/DepthwiseConv2dNative", "depthwise/depthwise"),
        ]
        for which in ("Input", "Filter")
    }
    rows = query("ops", FOLDER / "tensorflow.xplane.pb.gz", limit=1000)["rows"]
    products = [row for row in rows if row["matrix_flops"]]
    assert {row["name"]: row["flops"] for row in products if row["category"] != "Einsum"} == expected
    assert [row["flops"] for row in products if row["category"] == "Einsum"] == [2 * 12 * 4 * 6 * 10] * 3
