"""One view of a profile, from `ridgeline query`."""

import functools
import json
import subprocess
import warnings
from collections.abc import Iterable
from typing import Any

from ridgeline._program import Paths, failure, messages, option_words, parameter_texts, path_words, program


def query(view: str, path: Paths, *, options: Iterable[object] = (), **params: object) -> Any:
    """The view's JSON, as a dict. A table's "rows" are all there unless `limit` is given, ready for pandas:

        pandas.DataFrame(ridgeline.query("ops", "logs/run1", group="category")["rows"])

    `path` is a profile, a folder above one, or a list of these, which form one session. `options` are words for the
    command line, such as ["--memory-limit", "8G"]. `report`, and any `format` but JSON, give a str.

    Raises Error with the program's message. Anything else that it prints, such as a skipped file, is a warning.
    """
    given = parameter_texts(params)
    command = [program(), *option_words(options), "--", "query", view, *path_words(path)]
    # An unknown view or parameter is left for the program to explain.
    declared = _views(program()).get(view, {"parameters": [], "reply": "json"})
    limit = next((parameter for parameter in declared["parameters"] if parameter["name"] == "limit"), None)
    if limit:
        given.setdefault("limit", str(limit["max"]))

    done = _run([*command, *(f"{key}={value}" for key, value in given.items())])
    if done.stderr:
        warnings.warn(messages(done.stderr), stacklevel=2)
    if declared["reply"] != "json" or given.get("format", "json") != "json":
        return done.stdout.decode()
    answer = json.loads(done.stdout)
    if limit and answer.get("unavailable"):
        # An empty data frame would not say why it is empty.
        warnings.warn(f"{view}: {answer['unavailable']}", stacklevel=2)
    return answer


@functools.cache
def _views(program_path: str) -> dict[str, Any]:
    """What the program's `api` view says about each view, by name."""
    return {view["name"]: view for view in json.loads(_run([program_path, "query", "api"]).stdout)["views"]}


def _run(command: list[str]) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise failure(done.returncode, done.stderr)
    return done
