"""Records the old build's answers to one case, and stores them in a zip file for later runs."""

import json
import os
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .build import COMMAND, Answer, Client, Question

Answers = list[tuple[Question, Answer]]


class Recorder:
    """Asks a build and keeps each question with its answer, in order."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.answers: Answers = []

    def ask(self, question: str, /, **parameters: object) -> Any:
        """Asks `view?key=value&...` with further parameters, leaving out those that are None.

        Returns the parsed reply, or an empty dictionary for an error or a reply that is not JSON.
        """
        view, _, query = question.partition("?")
        further = [f"{key}={value}" for key, value in parameters.items() if value is not None]
        answer = self._record(Question(view, (*filter(None, query.split("&")), *further)))
        return json.loads(answer.body) if answer.is_ok and "json" in answer.status else {}

    def run(self, *arguments: object) -> None:
        self._record(Question(COMMAND, tuple(map(str, arguments))))

    def _record(self, question: Question) -> Answer:
        answer = self._client.ask(question)
        self.answers.append((question, answer))
        return answer


def save_answers(path: Path, answers: Answers) -> None:
    """Renames a finished file into place, so that a concurrent run never reads half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            index = [(question.view, question.arguments, answer.status) for question, answer in answers]
            archive.writestr("index.json", json.dumps(index))
            for number, (_, answer) in enumerate(answers):
                archive.writestr(str(number), answer.body)
        file.flush()
        os.replace(file.name, path)


def load_answers(path: Path, is_wanted: Callable[[Question], bool]) -> Answers:
    with zipfile.ZipFile(path) as archive:
        return [
            (question, Answer(status, archive.read(str(number))))
            for number, (view, arguments, status) in enumerate(json.loads(archive.read("index.json")))
            if is_wanted(question := Question(view, tuple(arguments)))
        ]
