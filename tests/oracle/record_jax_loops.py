"""Records small JAX loops on the CPU, written as people write them, each with the answer of its own timer.

Run it from the checkout's root, with jax installed: python3 -m tests.oracle.record_jax_loops [LOOP...]
It rewrites tests/oracle/loops/jax-*, which test_loops.py reads. A loop times its input only if the device has nothing
to do meanwhile, because only then is all of that time lost.
"""

import gzip
import io
import queue
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.profiler import StepTraceAnnotation
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from examples.train_jax import without_host_name

from .loop_timer import Timer, empty_folder, keep_answer

WIDTH, ROWS, STEPS, MICROBATCHES = 512, 512, 10, 3
BATCH = np.full((ROWS, WIDTH), 0.5, np.float32)
Weights = list[jax.Array]
Loop = Callable[[Timer, Weights, jax.Array], Any]
LOOPS: dict[str, Loop] = {}


def loop(function: Loop) -> Loop:
    LOOPS["jax-" + function.__name__.replace("_", "-")] = function
    return function


def loss(weights: Weights, x: jax.Array) -> jax.Array:
    return jnp.mean((jnp.tanh(x @ weights[0]) @ weights[1]) ** 2)


@jax.jit
def update(weights: Weights, gradients: Weights) -> Weights:
    return jax.tree.map(lambda weight, gradient: weight - 0.01 * gradient, weights, gradients)


@jax.jit
def train_step(weights: Weights, x: jax.Array) -> tuple[Weights, jax.Array]:
    value, gradients = jax.value_and_grad(loss)(weights, x)
    return update(weights, gradients), value


@jax.jit
def add_gradients(total: Weights, weights: Weights, x: jax.Array) -> Weights:
    return jax.tree.map(jnp.add, total, jax.grad(loss)(weights, x))


@jax.jit
def train_scanned(weights: Weights, x: jax.Array) -> tuple[Weights, jax.Array]:
    return jax.lax.scan(lambda carry, _: train_step(carry, x), weights, length=MICROBATCHES)


@jax.jit
def add_noise(key: jax.Array, x: jax.Array) -> jax.Array:
    return x + key[0].astype(x.dtype) * 1e-12


@jax.jit
def decode(weights: Weights, x: jax.Array) -> jax.Array:
    return jnp.tanh(x @ weights[0]) @ weights[1]


@jax.jit
def sample(logits: jax.Array) -> jax.Array:
    return jnp.argmax(logits[-1])


eval_step = jax.jit(loss)


def load_batch() -> np.ndarray:
    time.sleep(0.02)
    return BATCH


def batches() -> Iterator[np.ndarray]:
    for _ in range(STEPS):
        yield load_batch()


@loop
def loader_inside_marker(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step in range(STEPS):
        with StepTraceAnnotation("train", step_num=step):
            since = time.perf_counter_ns()
            batch = load_batch()
            timer.waited(since)
            weights, value = train_step(weights, batch)
            jax.block_until_ready((weights, value))
        timer.lap()
    return weights


@loop
def loader_outside_marker(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    since = time.perf_counter_ns()
    for step, batch in enumerate(batches()):
        timer.waited(since)
        with StepTraceAnnotation("train", step_num=step):
            weights, value = train_step(weights, batch)
            jax.block_until_ready((weights, value))
        timer.lap()
        since = time.perf_counter_ns()
    return weights


@loop
def loader_without_markers(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    since = time.perf_counter_ns()
    for batch in batches():
        timer.waited(since)
        weights, value = train_step(weights, batch)
        jax.block_until_ready((weights, value))
        timer.lap()
        since = time.perf_counter_ns()
    return weights


@loop
def loader_overlaps_the_work(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step, batch in enumerate(batches()):
        with StepTraceAnnotation("train", step_num=step):
            weights, _ = train_step(weights, batch)
        timer.lap()
    return weights


@loop
def prefetch_thread(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    ready: queue.Queue[np.ndarray] = queue.Queue(2)

    def produce() -> None:
        for _ in range(STEPS):
            time.sleep(0.06)
            ready.put(BATCH)

    threading.Thread(target=produce).start()
    for step in range(STEPS):
        with StepTraceAnnotation("train", step_num=step):
            since = time.perf_counter_ns()
            batch = ready.get()
            timer.waited(since)
            weights, _ = jax.block_until_ready(train_step(weights, batch))
        timer.lap()
    return weights


@loop
def accumulation_marked(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step in range(6):
        with StepTraceAnnotation("train", step_num=step):
            total = weights
            for _ in range(MICROBATCHES):
                total = add_gradients(total, weights, x)
            weights = update(weights, total)
        timer.lap()
    return weights


@loop
def accumulation_unmarked(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for _ in range(6):
        total = weights
        for _ in range(MICROBATCHES):
            total = add_gradients(total, weights, x)
        weights = update(weights, total)
        timer.lap()
    return weights


@loop
def no_wait_until_the_end(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step in range(STEPS):
        with StepTraceAnnotation("train", step_num=step):
            weights, _ = train_step(weights, x)
        timer.lap()
    return weights


@loop
def loss_read_every_few_steps(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    losses = []
    for step in range(12):
        with StepTraceAnnotation("train", step_num=step):
            weights, value = train_step(weights, x)
        if step % 4 == 0:
            losses.append(float(value))
        timer.lap()
    return weights


@loop
def evaluation_marked(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step in range(12):
        with StepTraceAnnotation("train", step_num=step):
            weights, _ = train_step(weights, x)
        if step % 4 == 2:
            sum(float(eval_step(weights, x)) for _ in range(2))
        timer.lap()
    return weights


@loop
def evaluation_unmarked(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    """The evaluation runs three times, but it is no turn of the loop."""
    for step in range(12):
        weights, _ = train_step(weights, x)
        if step % 4 == 3:
            float(eval_step(weights, x))
        timer.lap()
    return weights


@loop
def checkpoint_every_few_steps(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step in range(STEPS):
        with StepTraceAnnotation("train", step_num=step):
            weights, _ = jax.block_until_ready(train_step(weights, x))
        if step % 4 == 2:
            np.save(io.BytesIO(), np.asarray(weights[0]))
            time.sleep(0.05)
        timer.lap()
    return weights


@loop
def no_markers(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for _ in range(STEPS):
        weights, _ = train_step(weights, x)
        timer.lap()
    return weights


@loop
def small_programs_around_the_step(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    key = np.zeros(2, np.uint32)
    for step in range(8):
        weights, value = train_step(weights, add_noise(jax.random.fold_in(key, step), x))
        float(value * 2)
        timer.lap()
    return weights


@loop
def scan(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for _ in range(5):
        weights, _ = train_scanned(weights, x)
        timer.lap()
    return weights


@loop
def sharded(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step in range(6):
        with StepTraceAnnotation("train", step_num=step):
            weights, _ = train_step(weights, x)
        timer.lap()
    return weights


@loop
def sharded_unmarked(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for _ in range(6):
        weights, _ = jax.block_until_ready(train_step(weights, x))
        timer.lap()
    return weights


@loop
def inference(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    tokens = []
    for _ in range(16):
        x = decode(weights, x)
        tokens.append(int(sample(x)))
        timer.lap()
    return tokens


@loop
def first_step_compiles(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    """Making the function and freeing its program take milliseconds, and are no part of the loop."""
    fresh = jax.jit(lambda weights, x: decode(weights, x))
    timer.start()
    for _ in range(STEPS):
        jax.block_until_ready(fresh(weights, x))
        timer.lap()
    return fresh


@loop
def two_sequence_lengths(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    """Each length has a compiled program of its own."""
    for is_short in (0, 0, 1, 0, 1, 1, 0, 0, 0, 1):
        weights, _ = train_step(weights, BATCH[:384] if is_short else BATCH)
        timer.lap()
    return weights


@loop
def evaluation_has_markers_too(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for step in range(STEPS):
        with StepTraceAnnotation("train", step_num=step):
            weights, _ = jax.block_until_ready(train_step(weights, x))
        for batch in range(2 if step % 4 == 2 else 0):
            with StepTraceAnnotation("eval", step_num=batch):
                float(eval_step(weights, x))
        timer.lap()
    return weights


@loop
def numbers_restart_each_epoch(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    for _ in range(2):
        for step in range(4):
            with StepTraceAnnotation("train", step_num=step):
                weights, _ = train_step(weights, x)
            timer.lap()
    return weights


@loop
def without_jit(timer: Timer, weights: Weights, x: jax.Array) -> Any:
    """Each op is a program of its own, and one program does both products."""
    for _ in range(8):
        x = jnp.tanh(x @ weights[0]) @ weights[1]
        timer.lap()
    return x


def record(name: str) -> None:
    weights, x = jax.device_put(([np.full((WIDTH, WIDTH), 1e-3, np.float32)] * 2, BATCH))
    if "sharded" in name:
        mesh = Mesh(np.array(jax.devices()), ("data",))
        weights = jax.device_put(weights, NamedSharding(mesh, PartitionSpec()))
        x = jax.device_put(x, NamedSharding(mesh, PartitionSpec("data")))
    timer = Timer()
    jax.block_until_ready(LOOPS[name](timer, weights, x))  # compiles every program before the profile begins
    with tempfile.TemporaryDirectory() as logdir:
        with jax.profiler.trace(logdir):
            timer.start()
            result = jax.block_until_ready(LOOPS[name](timer, weights, x))
            timer.stop()
        del result
        space = without_host_name(next(Path(logdir).rglob("*.xplane.pb")).read_bytes())
    (empty_folder(name) / "host.xplane.pb.gz").write_bytes(gzip.compress(space, mtime=0))
    keep_answer(name, jax.__version__, timer)
    jax.clear_caches()  # a profile holds every program that is alive


def main() -> None:
    jax.config.update("jax_num_cpu_devices", 4)
    jax.config.update("jax_traceback_in_locations_limit", 0)  # no paths in the programs
    for name in sys.argv[1:] or LOOPS:
        record(name)


if __name__ == "__main__":
    main()
