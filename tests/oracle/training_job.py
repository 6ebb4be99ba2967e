"""A small JAX job with a profiler server: training_job.py PORT. It prints a line once its steps have begun."""

import itertools
import sys
import time

import jax
import jax.numpy as jnp


@jax.jit
def train_step(weights, batch):
    return weights - 0.01 * jax.grad(lambda w: jnp.tanh(batch @ w).sum())(weights)


def load_batch():
    time.sleep(0.01)
    return jnp.ones((64, 128))


server = jax.profiler.start_server(int(sys.argv[1]))
weights = jnp.zeros((128, 128))
for step in itertools.count():
    with jax.profiler.StepTraceAnnotation("train", step_num=step):
        weights = train_step(weights, load_batch()).block_until_ready()
    if step == 0:
        print("training", flush=True)
