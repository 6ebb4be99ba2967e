"""Records one JAX job on 1, 2, 4 and 8 CPU devices: python3 record_scaling.py [FOLDER]

The job is data-parallel: each device takes a part of the batch, and an all-reduce sums the gradients. The batch stays
the same unless --weak lets it grow with the devices. See the result with: ridgeline query scaling FOLDER format=text
"""

import argparse
import gzip
import os
import tempfile
import time
from pathlib import Path
from subprocess import run
from sys import executable

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from train_jax import without_host_name

WIDTH, BATCH, STEPS, TRIES, DEVICES = 256, 1024, 20, 5, (1, 2, 4, 8)
Weights = list[jax.Array]


def loss(weights: Weights, x: jax.Array) -> jax.Array:
    with jax.named_scope("hidden"):
        hidden = jnp.tanh(x @ weights[0])
    with jax.named_scope("output"):
        return jnp.mean((hidden @ weights[1] - x) ** 2)


def train_step(weights: Weights, x: jax.Array) -> Weights:
    gradients = jax.grad(loss)(weights, x)
    with jax.named_scope("optimizer"):
        return [weight - 0.01 * gradient for weight, gradient in zip(weights, gradients, strict=True)]


def record(folder: Path, batch: int) -> None:
    # Source files keep their names and lose their folders, so the profile can be shared.
    jax.config.update("jax_hlo_source_file_canonicalization_regex", f".*\\{os.sep}")
    mesh = Mesh(np.array(jax.devices()), ("data",))
    whole, split = NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("data"))
    dice = np.random.default_rng(0)
    weights = [jax.device_put(dice.standard_normal((WIDTH, WIDTH), np.float32) / WIDTH, whole) for _ in range(2)]
    x = jax.device_put(dice.random((batch, WIDTH), np.float32), split)
    compiled_step = jax.jit(train_step, out_shardings=whole)
    for _ in range(3):
        weights = jax.block_until_ready(compiled_step(weights, x))

    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0

    def profile() -> tuple[float, bytes]:
        """How long the steps took, and their profile."""
        with tempfile.TemporaryDirectory() as logdir:
            with jax.profiler.trace(logdir, profiler_options=options):
                start, trained = time.perf_counter(), weights
                for step in range(STEPS):
                    with jax.profiler.StepTraceAnnotation("train", step_num=step):
                        trained = jax.block_until_ready(compiled_step(trained, x))
                seconds = time.perf_counter() - start
            return seconds, next(Path(logdir).rglob("*.xplane.pb")).read_bytes()

    # The try that other programs disturbed least is kept.
    _, space = min(profile() for _ in range(TRIES))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "host.xplane.pb.gz").write_bytes(gzip.compress(without_host_name(space), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description="Record one JAX job on 1, 2, 4 and 8 CPU devices.")
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parent / "scaling")
    parser.add_argument("--weak", action="store_true", help="give each device the same work, whatever their number")
    parser.add_argument("--only", type=int, help="record in this process, which already has that many devices")
    arguments = parser.parse_args()
    if arguments.only:
        batch = BATCH // DEVICES[-1] * arguments.only if arguments.weak else BATCH
        record(arguments.folder / f"devices-{arguments.only}", batch)
        return
    # XLA reads its flags once, so each number of devices takes a process.
    for devices in DEVICES:
        command = [executable, __file__, str(arguments.folder), "--only", str(devices), *["--weak"] * arguments.weak]
        run(command, env=os.environ | {"XLA_FLAGS": f"--xla_force_host_platform_device_count={devices}"}, check=True)


if __name__ == "__main__":
    main()
