"""Records small PyTorch loops on the CPU, written as people write them, each with the answer of its own timer.

Run it from the checkout's root, with torch installed: python3 -m tests.oracle.record_torch_loops [LOOP...]
It rewrites tests/oracle/loops/torch-*, which test_loops.py reads.
"""

import gzip
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import distributed, nn
from torch.profiler import profile, record_function, schedule
from torch.utils.data import DataLoader, Dataset

from .loop_timer import FOLDER, Timer, empty_folder, keep_answer

WIDTH, ROWS, STEPS, MICROBATCHES = 512, 512, 8, 3
BATCH = torch.full((ROWS, WIDTH), 0.5)
Loop = Callable[[Timer, nn.Module, torch.optim.Optimizer], profile]
LOOPS: dict[str, Loop] = {}


def loop(function: Loop) -> Loop:
    LOOPS["torch-" + function.__name__.replace("_", "-")] = function
    return function


class SlowFiles(Dataset[torch.Tensor]):
    """Each item is a whole batch, which keeps the trace small."""

    def __init__(self, count: int, delay_s: float = 0.015, is_augmented: bool = False) -> None:
        self.count, self.delay_s, self.is_augmented = count, delay_s, is_augmented

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> torch.Tensor:
        time.sleep(self.delay_s)
        return (BATCH @ BATCH.T).sin() if self.is_augmented else BATCH


def make_model() -> tuple[nn.Module, torch.optim.Optimizer]:
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH, bias=False), nn.Tanh(), nn.Linear(WIDTH, WIDTH, bias=False))
    return model, torch.optim.SGD(model.parameters(), lr=1e-6)


def train(model: nn.Module, optimizer: torch.optim.Optimizer, x: torch.Tensor) -> None:
    optimizer.zero_grad()
    model(x).sum().backward()
    optimizer.step()


@contextmanager
def timed_profile(timer: Timer, **options: Any) -> Iterator[profile]:
    with profile(**options) as profiler:
        timer.start()
        yield profiler
        timer.stop()


def train_on(loader: DataLoader[torch.Tensor], timer: Timer, step: Callable[[torch.Tensor], None]) -> None:
    since = time.perf_counter_ns()
    for x in loader:
        timer.waited(since)
        step(x)
        timer.lap()
        since = time.perf_counter_ns()


@loop
def schedule_in_a_longer_run(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with profile(schedule=schedule(wait=1, warmup=1, active=STEPS, repeat=1)) as profiler:
        since = time.perf_counter_ns()
        for step, x in enumerate(DataLoader(SlowFiles(STEPS + 4), batch_size=None)):
            if 2 <= step < 2 + STEPS:
                timer.waited(since)
                timer.lap()
            train(model, optimizer, x)
            if step == 1 + STEPS:
                timer.stop()
            profiler.step()
            if step == 1:
                timer.start()
            since = time.perf_counter_ns()
    return profiler


@loop
def schedule_with_closing_stub(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    """The loop ends while the profiler is active, so the last call of step() opens a marker that holds nothing."""
    with timed_profile(timer, schedule=schedule(wait=0, warmup=0, active=100)) as profiler:
        for _ in range(4):
            train(model, optimizer, BATCH)
            profiler.step()
            timer.lap()
    return profiler


@loop
def closing_stub_asks_the_loader(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    """The last marker holds the call in which the DataLoader says that it has no more."""
    with timed_profile(timer, schedule=schedule(wait=0, warmup=0, active=100)) as profiler:

        def step(x: torch.Tensor) -> None:
            train(model, optimizer, x)
            profiler.step()

        train_on(DataLoader(SlowFiles(5), batch_size=None), timer, step)
    return profiler


@loop
def loader_without_markers(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with timed_profile(timer) as profiler:
        train_on(DataLoader(SlowFiles(STEPS), batch_size=None), timer, lambda x: train(model, optimizer, x))
    return profiler


@loop
def loader_with_operators(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    loader = DataLoader(SlowFiles(STEPS, 0.002, is_augmented=True), batch_size=None)
    with timed_profile(timer) as profiler:
        train_on(loader, timer, lambda x: train(model, optimizer, x))
    return profiler


@loop
def loader_with_workers(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    """The workers start before the profile and end after it, as they do when a part of an epoch is profiled."""
    loader = iter(DataLoader(SlowFiles(STEPS + 6, 0.15), batch_size=None, num_workers=2))
    next(loader)
    with timed_profile(timer) as profiler:
        for _ in range(STEPS):
            since = time.perf_counter_ns()
            x = next(loader)
            timer.waited(since)
            train(model, optimizer, x)
            timer.lap()
    return profiler


@loop
def loader_outside_annotation(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    def step(x: torch.Tensor) -> None:
        with record_function("train_step"):
            train(model, optimizer, x)

    with timed_profile(timer) as profiler:
        train_on(DataLoader(SlowFiles(STEPS), batch_size=None), timer, step)
    return profiler


def accumulate(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer, **options: Any) -> profile:
    with timed_profile(timer, **options) as profiler:
        since = time.perf_counter_ns()
        for index, x in enumerate(DataLoader(SlowFiles(4 * MICROBATCHES, 0.005), batch_size=None), 1):
            timer.waited(since)
            model(x).sum().backward()
            if index % MICROBATCHES == 0:
                optimizer.step()
                optimizer.zero_grad()
                profiler.step()
                timer.lap()
            since = time.perf_counter_ns()
    return profiler


@loop
def accumulation_marked(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    return accumulate(timer, model, optimizer, schedule=schedule(wait=0, warmup=0, active=100))


@loop
def accumulation_unmarked(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    return accumulate(timer, model, optimizer)


@loop
def evaluation_unmarked(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with timed_profile(timer) as profiler:
        for step, x in enumerate(DataLoader(SlowFiles(STEPS, 0.005), batch_size=None)):
            train(model, optimizer, x)
            if step % 3 == 1:
                with torch.no_grad():
                    sum(model(held_out).sum().item() for held_out in DataLoader(SlowFiles(2, 0.005), batch_size=None))
            timer.lap()
    return profiler


@loop
def two_optimizers(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    """As in a GAN, each turn steps two optimisers of one class."""
    critic, critic_optimizer = make_model()

    def step(x: torch.Tensor) -> None:
        train(critic, critic_optimizer, model(x).detach())
        train(nn.Sequential(model, critic), optimizer, x)

    with timed_profile(timer) as profiler:
        train_on(DataLoader(SlowFiles(5), batch_size=None), timer, step)
    return profiler


@loop
def optimizer_only(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with timed_profile(timer) as profiler:
        for _ in range(STEPS):
            train(model, optimizer, BATCH)
            timer.lap()
    return profiler


@loop
def inference_annotated(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with torch.inference_mode(), timed_profile(timer) as profiler:
        for _ in range(12):
            with record_function("predict"):
                logits = model(BATCH)
            logits.argmax().item()
            timer.lap()
    return profiler


@loop
def inference_with_stacks(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with torch.inference_mode(), timed_profile(timer, with_stack=True) as profiler:
        for _ in range(12):
            model(BATCH).argmax().item()
            timer.lap()
    return profiler


@loop
def inference_with_loader(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with torch.inference_mode(), timed_profile(timer) as profiler:
        train_on(DataLoader(SlowFiles(STEPS), batch_size=None), timer, model)
    return profiler


@loop
def recompile(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    """One batch is shorter than the others. The backend needs no C++ compiler."""
    compiled = torch.compile(model, backend="aot_eager", dynamic=False)
    train(compiled, optimizer, BATCH)
    with timed_profile(timer) as profiler:
        for step in range(6):
            train(compiled, optimizer, BATCH[:300] if step == 3 else BATCH)
            timer.lap()
    return profiler


@loop
def two_epochs(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with timed_profile(timer) as profiler:
        for _ in range(2):
            train_on(DataLoader(SlowFiles(4), batch_size=None), timer, lambda x: train(model, optimizer, x))
    return profiler


@loop
def inference_two_epochs(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with torch.inference_mode(), timed_profile(timer) as profiler:
        for _ in range(2):
            train_on(DataLoader(SlowFiles(4), batch_size=None), timer, model)
    return profiler


@loop
def numbered_annotations(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    with torch.inference_mode(), timed_profile(timer) as profiler:
        for step in range(STEPS):
            with record_function(f"iteration_{step}"):
                model(BATCH)
            timer.lap()
    return profiler


@loop
def phases_annotated(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    """The loop updates the weights by hand, and one annotation holds the whole run."""
    with timed_profile(timer) as profiler, record_function("epoch"):
        for _ in range(STEPS):
            with record_function("forward"):
                value = model(BATCH).sum()
            with record_function("backward"):
                value.backward()
            with torch.no_grad():
                for weight in model.parameters():
                    weight -= 1e-9 * weight.grad
            timer.lap()
    return profiler


@loop
def profile_begins_before_the_loop(timer: Timer, model: nn.Module, optimizer: torch.optim.Optimizer) -> profile:
    """The model is built inside the profile, which is no part of the first step."""
    with timed_profile(timer) as profiler:
        model, optimizer = make_model()
        time.sleep(0.1)
        timer.start()
        train_on(DataLoader(SlowFiles(6), batch_size=None), timer, lambda x: train(model, optimizer, x))
    return profiler


def keep_trace(profiler: profile, path: Path) -> None:
    """Leaves out the keys that name the machine or a path on it."""
    with tempfile.TemporaryDirectory() as folder:
        profiler.export_chrome_trace(f"{folder}/trace.json")
        trace = json.loads(Path(folder, "trace.json").read_text())
    kept = {key: value for key, value in trace.items() if key not in ("host_name", "traceName")}
    path.write_bytes(gzip.compress(json.dumps(kept).encode(), mtime=0))


def record(name: str) -> None:
    timer, (model, optimizer) = Timer(), make_model()
    train(model, optimizer, BATCH)
    keep_trace(LOOPS[name](timer, model, optimizer), empty_folder(name) / "host.pt.trace.json.gz")
    keep_answer(name, torch.__version__, timer)


def record_rank(rank: int, name: str, store: str) -> None:
    """Rank 1 is late in every step. The gradients' all-reduce makes both ranks' steps equally long."""
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=2)
    timer, (model, optimizer) = Timer(), make_model()
    model = nn.parallel.DistributedDataParallel(model)
    for _ in range(2):
        train(model, optimizer, BATCH)
    with profile(schedule=schedule(wait=0, warmup=2, active=STEPS, repeat=1)) as profiler:
        for step in range(2 + STEPS):
            time.sleep(0.02 * rank)
            train(model, optimizer, BATCH)
            timer.lap()
            timer.stop()
            profiler.step()
            if step == 1:
                timer.start()
    keep_trace(profiler, FOLDER / name / f"rank{rank}.pt.trace.json.gz")
    if rank == 0:
        keep_answer(name, torch.__version__, timer)
    distributed.destroy_process_group()


def record_two_ranks(name: str) -> None:
    empty_folder(name)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(record_rank, (name, f"{folder}/store"), nprocs=2)


def main() -> None:
    torch.set_num_threads(1)
    with profile(), record_function("first use"):  # the first annotation of a process takes long to set up
        pass
    for name in sys.argv[1:] or [*LOOPS, "torch-two-ranks"]:
        (record_two_ranks if name == "torch-two-ranks" else record)(name)


if __name__ == "__main__":
    main()
