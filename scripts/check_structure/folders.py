"""Checks that folders stay small and say what they are for."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from . import rules
from .tree import Tree, Violation


def list_sources(tree: Tree) -> list[str]:
    return [
        path
        for path in tree.paths
        if path.endswith(rules.SOURCE_SUFFIXES) and not path.startswith(rules.NOT_SOURCE_FOLDERS)
    ]


def check_folder_sizes(tree: Tree) -> Iterator[Violation]:
    for folder, count in Counter(map(posixpath.dirname, list_sources(tree))).items():
        if count > rules.MOST_SOURCES_IN_A_FOLDER:
            message = f"{count} source files are more than {rules.MOST_SOURCES_IN_A_FOLDER}; make subfolders"
            yield Violation(f"{folder or '.'}/", 0, "folder-size", message)


def check_readmes(tree: Tree) -> Iterator[Violation]:
    folders = set()
    for path in list_sources(tree):
        parents = path.split("/")[:-1]
        folders.add("/".join(parents[:1]))
        if path.startswith(rules.README_UNDER):
            folders.add("/".join(parents[:2]))
    for folder in folders - {""}:
        if f"{folder}/README.md" not in tree.paths:
            yield Violation(f"{folder}/", 0, "readme", "this folder has no README.md")
