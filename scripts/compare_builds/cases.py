"""The cases to compare. A case is what one server is given, together with the questions for it."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from support import SAMPLES, write_sample
from support.fleet import MS, Fleet, host_name
from support.showcase import QUESTIONS, SESSIONS, write_showcase

from . import questions
from .answers import Recorder
from .build import ROOT, hash_files

DEFAULT_FOLDERS = [ROOT.parent / "shared/corpus", ROOT.parent / "shared/cases", ROOT / "examples"]
GENERATED_MTIME_S = 1_760_000_000
FLEET_HOSTS = 18  # enough that the server answers from summaries


@dataclass(frozen=True)
class Case:
    name: str
    paths: Sequence[Path]
    ask: Callable[[Recorder], None]

    def fingerprint(self) -> str:
        """Changes when an input does. Replies hold paths and modification times, so those count as input."""
        files = sorted(file for path in self.paths for file in path.rglob("*") if file.is_file())
        facts = [(str(file), (status := file.stat()).st_size, status.st_mtime_ns) for file in files]
        return hashlib.sha256(repr((self.name, facts)).encode()).hexdigest()[:16]


def folder_cases(folder: Path) -> list[Case]:
    """Makes a case of each subfolder, and one that compares subfolders whose names start with the same two words.

    A folder without subfolders is a single case.
    """
    folder = folder.resolve()
    captures = sorted(path for path in folder.iterdir() if path.is_dir() and path.name != "__pycache__")
    if not captures:
        return [Case(folder.name, [folder], questions.ask_folder)]
    cases = [Case(f"{folder.name}/{capture.name}", [capture], questions.ask_folder) for capture in captures]
    for prefix, group in groupby(captures, key=lambda capture: "-".join(capture.name.split("-")[:-1][:2])):
        if len(related := list(group)) > 1:
            cases.append(Case(f"{folder.name}/{prefix}* compared", related, questions.ask_comparisons))
    return cases


def generated_cases(parent: Path) -> list[Case]:
    folder = write_generated(parent)
    showcase, fleet = folder / "showcase", folder / "fleet"
    return [
        Case("showcase questions", [showcase], partial(questions.ask_showcase, questions=QUESTIONS)),
        Case("command line", [showcase, fleet], partial(questions.ask_command_line, showcase=showcase, fleet=fleet)),
        Case("fleet from summaries", [fleet], questions.ask_fleet),
        *(Case(f"showcase/{name}", [showcase / name], questions.ask_folder) for name in SESSIONS),
        *folder_cases(folder / "samples"),
    ]


def write_generated(parent: Path) -> Path:
    """Writes the generated sessions once for each state of their generators, and returns their folder.

    Ids in replies are hashes of paths, so stored answers are valid only while the sessions stay where they are.
    """
    folder = parent / f"sessions-{hash_files([Path(__file__), *sorted((ROOT / 'tests/support').glob('*.py'))])}"
    if folder.exists():
        return folder
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        draft = Path(scratch, "draft")
        write_showcase(draft / "showcase")
        for name in SAMPLES:
            write_sample(name, draft / "samples")
        fleet = Fleet(FLEET_HOSTS, devices=2, steps=6, layers=2, offsets={3: 2 * MS}, slow_input={7: 3 * MS})
        for number in range(fleet.hosts):
            fleet.space(number).write(draft / "fleet" / f"{host_name(number)}.xplane.pb")
        for path in draft.rglob("*"):
            os.utime(path, (GENERATED_MTIME_S, GENERATED_MTIME_S))
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise a concurrent run has just written the same sessions.
                raise
    return folder
