"""Records newer PyTorch operators, and TensorFlow ops outside XLA, with the FLOPs that each framework counts.

Run it from the checkout's root, with that framework installed: python3 -m tests.oracle.record_costs torch|tensorflow
It rewrites that framework's files in tests/oracle/costs/, which test_costs.py reads. Use TensorFlow 2.17: version 2.21
recorded no shapes.
"""

import gzip
import json
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("costs")
KEPT_ARGUMENTS = ("Input Dims", "Input type", "Input Strides", "Concrete Inputs")


def record_torch() -> None:
    """Calls each operator on meta tensors, so that the profiler writes its real signature without a GPU."""
    import torch
    from torch.utils import flop_counter

    aten = torch.ops.aten

    def tensor(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
        return torch.empty(shape, dtype=dtype, device="meta")

    def dense_flops(m: int, k: int, n: int, groups: int = 1) -> int:
        with flop_counter.FlopCounterMode(display=False) as counter:
            torch.bmm(tensor(groups, m, k), tensor(groups, k, n))
        return int(counter.get_total_flops())

    def packed_flops(formula: Any, *arguments: object) -> int:
        return int(flop_counter.flop_registry[formula](*arguments, out_val=None))

    fp4, fp8, groups = torch.float4_e2m1fn_x2, torch.float8_e4m3fn, tensor(4, dtype=torch.int32)
    scale = tensor(128 * 16, dtype=fp8)
    x, starts, seed = tensor(4 * 256, 8, 64), tensor(5, dtype=torch.int32), tensor(dtype=torch.int64)
    sums, lengths = tensor(8, 1024, dtype=torch.float32), (starts, starts, 256, 256)
    forward = packed_flops(aten._flash_attention_forward, x, x, x, *lengths)
    backward = packed_flops(aten._flash_attention_backward, x, x, x, x, x, sums, *lengths)
    calls: list[tuple[Any, tuple[object, ...], int]] = [
        (
            aten._scaled_mm,
            (tensor(128, 128, dtype=fp4), tensor(128, 128, dtype=fp4).t(), scale, scale, None, None, torch.bfloat16),
            dense_flops(128, 256, 128),
        ),
        (aten._grouped_mm, (tensor(64, 32), tensor(4, 32, 16), groups), dense_flops(16, 32, 16, 4)),
        (aten._grouped_mm, (tensor(4, 64, 32), tensor(32, 64), groups), dense_flops(64, 32, 16, 4)),
        (aten._grouped_mm, (tensor(64, 128), tensor(128, 16), groups), dense_flops(64, 32, 16, 4)),
        (aten._grouped_mm, (tensor(4, 64, 32), tensor(4, 32, 16)), dense_flops(64, 32, 16, 4)),
        (aten._flash_attention_forward, (x, x, x, *lengths, 0.0, False, False), forward),
        (aten._flash_attention_backward, (x, x, x, x, x, sums, *lengths, 0.0, False, seed, seed), backward),
        (aten._efficient_attention_forward, (x[None], x[None], x[None], None, *lengths, 0.0, 0), forward),
        (aten._cudnn_attention_forward, (x, x, x, None, *lengths, True), forward),
        (aten._cudnn_attention_backward, (x, x, x, x, x, sums, seed, seed, None, *lengths, 0.0, False), backward),
    ]
    answers = []
    for operator, arguments, flops in calls:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], record_shapes=True) as profile:
            try:
                operator(*arguments)
            except NotImplementedError:
                print(f"{operator} has no meta kernel; the profiler has recorded its inputs all the same")
        with tempfile.TemporaryDirectory() as folder:
            profile.export_chrome_trace(f"{folder}/trace.json")
            events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
        event = next(event for event in events if event["name"] == f"aten::{operator.__name__}")
        inputs = {key: event["args"][key] for key in KEPT_ARGUMENTS}
        answers.append(json.dumps({"name": event["name"], "flops": flops, "inputs": inputs}))
    (FOLDER / "torch.json").write_text("[\n" + ",\n".join(answers) + "\n]\n")


def record_tensorflow() -> None:
    """One training step, whose FLOPs TensorFlow's own formulas count from the graph, which has every attribute."""
    import tensorflow as tf
    from tensorflow.python.framework import ops

    shapes = [(3, 3, 3, 8), (3, 3, 8, 2), (5, 5, 16, 4), (64, 64), (64, 24), (6, 10)]
    weights = [tf.Variable(tf.fill(shape, 0.01)) for shape in shapes]

    def step(x: Any) -> Any:
        with tf.GradientTape() as tape:
            with tf.name_scope("strided"):
                x = tf.nn.relu(tf.nn.conv2d(x, weights[0], 2, "SAME"))
            with tf.name_scope("depthwise"):
                x = tf.nn.depthwise_conv2d(x, weights[1], [1, 1, 1, 1], "SAME")
            with tf.name_scope("valid"):
                x = tf.reshape(tf.nn.conv2d(x, weights[2], 1, "VALID"), (12, 64))
            with tf.name_scope("square"):
                x = tf.tanh(tf.matmul(x, weights[3]))
            with tf.name_scope("narrow"):
                x = tf.reshape(tf.matmul(x, weights[4]), (12, 4, 6))
            with tf.name_scope("einsum"):
                x = tf.einsum("...tk,kn->...tn", x, weights[5])
            with tf.name_scope("scores"):
                loss = tf.reduce_sum(tf.matmul(x, tf.tanh(x), transpose_b=True) ** 2)
        return tape.gradient(loss, weights)

    x = tf.ones((12, 16, 16, 3))
    function = tf.function(step).get_concrete_function(x)
    function(x)
    flops = {}
    for op in function.graph.get_operations():
        # Nothing uses the gradient of the images, so that op does not run.
        if ("MatMul" in op.type or "Conv2" in op.type) and not ("strided" in op.name and "Input" in op.type):
            count = ops.get_stats_for_node_def(function.graph, op.node_def, "flops").value
            flops |= {} if count is None else {op.name: int(count)}
    options = tf.profiler.experimental.ProfilerOptions(host_tracer_level=3, python_tracer_level=0)
    with tempfile.TemporaryDirectory() as logdir:
        with tf.profiler.experimental.Profile(logdir, options):
            function(x)
        space = next(Path(logdir).rglob("*.xplane.pb")).read_bytes()
    host = socket.gethostname().encode()
    space = space.replace(host, b"h" * len(host))
    (FOLDER / "tensorflow.xplane.pb.gz").write_bytes(gzip.compress(space, mtime=0))
    (FOLDER / "tensorflow.json").write_text(json.dumps({"version": tf.__version__, "flops": flops}, indent=2) + "\n")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    {"torch": record_torch, "tensorflow": record_tensorflow}[sys.argv[1]]()
