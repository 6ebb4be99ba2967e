"""The clock of the recorded loops. It runs inside the profile, so that both measure the very same run."""

import json
import shutil
import time
from pathlib import Path

FOLDER = Path(__file__).with_name("loops")


class Timer:
    """No method has a name that a profile viewer could take for a step or for a loader."""

    def __init__(self) -> None:
        self.began_ns = self.ended_ns = self.laps = 0
        self.waits_ns: list[int] = []

    def start(self) -> None:
        self.laps, self.waits_ns = 0, []
        self.began_ns = time.perf_counter_ns()

    def lap(self) -> None:
        self.laps += 1

    def waited(self, since_ns: int) -> None:
        """Notes a wait for input that began at this reading of time.perf_counter_ns()."""
        self.waits_ns.append(time.perf_counter_ns() - since_ns)

    def stop(self) -> None:
        """Called once the last step's work is done."""
        self.ended_ns = time.perf_counter_ns()

    def answer(self) -> dict[str, int | None]:
        return {"steps": self.laps, "wall_ns": self.ended_ns - self.began_ns, "input_ns": sum(self.waits_ns) or None}


def empty_folder(name: str) -> Path:
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    (FOLDER / name).mkdir(parents=True)
    return FOLDER / name


def keep_answer(name: str, version: str, timer: Timer) -> None:
    path = FOLDER / "answers.json"
    answers = json.loads(path.read_text()) if path.exists() else {}
    answers[name] = {"version": version, **timer.answer()}
    path.write_text(json.dumps(dict(sorted(answers.items())), indent=2) + "\n")
