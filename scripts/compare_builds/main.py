"""The command line, the comparison and its report."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from .answers import Answers, Recorder, load_answers, save_answers
from .build import COMMAND, Answer, BuildError, Client, Question, build_revision, hash_files, list_views
from .cases import DEFAULT_FOLDERS, Case, folder_cases, generated_cases

CONTEXT_BYTES = 100


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Shows that two builds give the same bytes for every view of every capture, `version` aside.",
        epilog="Exit status: 0 the builds agree, 1 they differ or a view was never answered, 2 wrong usage.",
    )
    add = parser.add_argument
    add("old", metavar="OLD", help="a binary, or a git revision to build under build/revisions/")
    add("new", metavar="NEW", type=Path, help="a binary")
    add(
        "folders",
        metavar="FOLDER",
        type=Path,
        nargs="*",
        help="a capture, or a folder of captures; by default ../shared/corpus, ../shared/cases, examples/ and "
        "the generated sessions of the tests",
    )
    add("--view", action="append", default=[], metavar="NAME", help="only this view, and timeline; may be repeated")
    add("--only", default="", metavar="TEXT", help="only the captures whose name has this text")
    add("--answers", type=Path, metavar="FOLDER", help="keep the old build's answers here for later runs")
    arguments = parser.parse_intermixed_args()
    for path in (arguments.new, *arguments.folders):
        if not path.exists():
            parser.error(f"{path} does not exist")
    return arguments


def describe_difference(old: Answer, new: Answer) -> str:
    """Shows both answers around the first byte at which they differ."""
    at = len(os.path.commonprefix([old.body, new.body]))  # noqa: RUF071 - these are not paths
    lines = [f"  first difference at byte {at}" if old.body != new.body else "  only the status differs"]
    for name, answer in (("old", old), ("new", new)):
        excerpt = answer.body[max(0, at - CONTEXT_BYTES) : at + CONTEXT_BYTES].decode(errors="replace")
        lines.append(f"  {name} ({answer.status}, {len(answer.body)} bytes): {excerpt!r}")
    return "\n".join(lines)


def old_answers(old: Path, case: Case, store: Path | None, is_wanted: Callable[[Question], bool]) -> Answers:
    path = store / f"{case.fingerprint()}.zip" if store else None
    if path and path.exists():
        return load_answers(path, is_wanted)
    with ExitStack() as stack:
        recorder = Recorder(Client(stack, old, list(map(str, case.paths))))
        case.ask(recorder)
    if path:
        save_answers(path, recorder.answers)
    return [(question, answer) for question, answer in recorder.answers if is_wanted(question)]


def count_differences(new: Path, case: Case, answers: Answers) -> int:
    """Asks the new build, and prints each difference. A crash counts as one, and ends the case."""
    count = 0
    with ExitStack() as stack:
        client = Client(stack, new, list(map(str, case.paths)))
        for question, expected in answers:
            try:
                answer = client.ask(question)
            except BuildError as error:
                print(f"{case.name}: {error}", flush=True)
                return count + 1
            if answer != expected:
                count += 1
                print(f"{case.name}: {question}\n{describe_difference(expected, answer)}", flush=True)
    return count


def compare(arguments: argparse.Namespace, scratch: Path) -> bool:
    old = Path(arguments.old).resolve() if Path(arguments.old).is_file() else build_revision(arguments.old)
    new = Path(shutil.copy(arguments.new, scratch / "ridgeline"))  # so that a rebuild cannot disturb the run
    views = list_views(old)
    if unknown := set(arguments.view) - set(views):
        raise BuildError(f"the old build has no view {', '.join(sorted(unknown))}")

    store = None
    if arguments.answers:
        # Stored answers also hold the questions, so a change to the code that chooses them starts a new store.
        sources = sorted(Path(__file__).parent.glob("*.py"))
        store = arguments.answers.resolve() / f"{hash_files([old])}-{hash_files(sources)}"
        store.mkdir(parents=True, exist_ok=True)
    cases = [] if arguments.folders else generated_cases(store.parent if store else scratch)
    for folder in arguments.folders or DEFAULT_FOLDERS:
        if folder.is_dir():
            cases += folder_cases(folder)
        else:
            print(f"{folder} is not a folder, so it is left out")
    cases = [case for case in cases if arguments.only in case.name]

    def is_wanted(question: Question) -> bool:
        # The timeline is always asked because it loads the session, on which `status` reports.
        is_chosen_command = question.view == COMMAND and set(question.arguments[:2]) & set(arguments.view)
        return not arguments.view or question.view in (*arguments.view, "timeline") or bool(is_chosen_command)

    answered: set[str] = set()
    asked = differences = 0
    for case in cases:
        answers = old_answers(old, case, store, is_wanted)
        answered |= {question.view for question, answer in answers if answer.is_ok}
        asked += len(answers)
        differences += count_differences(new, case, answers)

    # A chosen few captures cannot be expected to give every view something to answer.
    is_narrowed = arguments.only or arguments.folders
    missed = set(arguments.view or ([] if is_narrowed else views)) - answered
    if missed:
        print(f"No question was answered by: {', '.join(sorted(missed))}")
    print(f"{differences} of {asked} answers differ, in {len(cases)} cases and {len(answered)} of {len(views)} views")
    return asked > 0 and not differences and not missed


def main() -> int:
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="compare-builds-") as scratch:
            return 0 if compare(arguments, Path(scratch).resolve()) else 1
    except BuildError as error:
        print(f"compare-builds: {error}", file=sys.stderr)
        return 1
