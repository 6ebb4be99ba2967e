#!/usr/bin/env python3
"""Records JAX and the PRETEND accelerator of plugin.c in one ordinary jax.profiler.trace."""

import argparse
import ctypes

import jax
import jax.numpy as jnp


def register_profiler(name: str, path: str) -> None:
    """JAX does this by itself for a plug-in that is a backend. It has no public call for one that only profiles."""
    from jax._src.lib import _profiler, xla_client

    _profiler.register_plugin_profiler(xla_client.load_pjrt_plugin_dynamically(name, path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", help="the path of pretend-accelerator.so")
    parser.add_argument("logdir")
    parser.add_argument("--steps", type=int, default=5)
    arguments = parser.parse_args()

    register_profiler("pretend", arguments.plugin)
    runtime = ctypes.CDLL(arguments.plugin)
    layer = jax.jit(lambda x: jnp.tanh(x @ x))
    x = layer(jnp.ones((512, 512))).block_until_ready()
    with jax.profiler.trace(arguments.logdir):
        for step in range(arguments.steps):
            with jax.profiler.StepTraceAnnotation("train", step_num=step):
                x = layer(x).block_until_ready()
                runtime.pretend_step()


if __name__ == "__main__":
    main()
