"""Checks what the C code of each layer does: opening files, matching names, reading columns and defining tags."""

import re
from collections import defaultdict
from collections.abc import Iterator

from . import rules
from .tree import Source, Tree, Violation

# These patterns match Source.code, in which a string literal holds only spaces.
LITERAL = re.compile(r'" +"')
STRING_OR_TABLE = re.compile(r"\b(\w+)\s*(?:\[[^\]]*\]\s*)+=\s*([{\"][^;]*);")
STRING_MACRO = re.compile(r'^#\s*define\s+(\w+)\s+" +"', re.MULTILINE)
STRING_POINTER = re.compile(r'(?:\bchar|,)\s*\*\s*(?:const\s+)?(\w+)\s*=\s*" +"')
TAG_DEFINITION = re.compile(r"\b(?:struct|union|enum)\s+(?:__attribute__\s*\(\(.*?\)\)\s*)?(\w+)\s*\{")
# Grids and tables have columns too, but theirs are plain arrays or vectors.
TRACK_COLUMN = re.compile(
    r"track\w*(?:\[[^\]]*\])?(?:->|\.)(?:columns|starts)\b|(?:->|\.)columns\.(?!(?:items|count|capacity)\b)\w+"
)


def calls(source: Source, names: str) -> Iterator[re.Match[str]]:
    """Finds the calls of the functions in `names`, but not those of struct members that have such a name."""
    return re.finditer(rf"(?<![\w.])(?<!->)({'|'.join(names.split())})\s*\(", source.code)


def arguments_of(call: re.Match[str]) -> str:
    """Returns a call's arguments, less the literals that are handed to another function, such as a key to look up."""
    kept: list[str] = []
    is_call: list[bool] = []  # for each open parenthesis; a macro in capitals, such as STR("x"), is not a call
    for token in re.finditer(r'\w*\(|" *"|\w+|\S', call.string[call.end() : call.end() + 2000]):
        if token[0].endswith("("):
            is_call.append(token[0][:-1].islower() and token[0] != "str_of(")
        elif token[0] == ")":
            if not is_call:
                break
            is_call.pop()
        elif not any(is_call):
            kept.append(token[0])
    return " ".join(kept)


def literal_names(source: Source) -> set[str]:
    """Returns the names of the constants and tables that hold non-empty string literals."""
    tables = {name for name, value in STRING_OR_TABLE.findall(source.code) if LITERAL.search(value)}
    return tables | {*STRING_MACRO.findall(source.code), *STRING_POINTER.findall(source.code)}


def check_file_calls(tree: Tree) -> Iterator[Violation]:
    for source in tree.c_sources(rules.FILE_CALLS_CHECKED_IN):
        if not source.path.startswith(rules.FILE_CALLS_ALLOWED_IN):
            for call in calls(source, rules.FILE_CALLS):
                yield source.violation(call.start(), "files", f"{call[1]}() belongs in processing/io/")


def check_name_matching(tree: Tree) -> Iterator[Violation]:
    shared_macros = {name for source in tree.c_sources(rules.PROGRAM) for name in STRING_MACRO.findall(source.code)}
    for source in tree.c_sources(rules.NAME_MATCHING_FORBIDDEN_IN):
        names = literal_names(source) | shared_macros
        for call in calls(source, rules.TEXT_COMPARISONS):
            arguments = arguments_of(call)
            has_literal = any(literal != '""' for literal in re.findall(r'" *"', arguments))
            # A word after a dot or an arrow is a member, which only shares its name with a table.
            words = re.findall(r"(?<!\. )(?<!- > )\b\w+", arguments)
            if has_literal or names.intersection(words) or call[1] in rules.TABLE_COMPARISONS.split():
                message = f"{call[1]}() with a literal belongs in processing/semantics/ or processing/read/"
                yield source.violation(call.start(), "names", message)


def check_track_columns(tree: Tree) -> Iterator[Violation]:
    for source in tree.c_sources(rules.PROGRAM):
        if not source.path.startswith(rules.TRACK_COLUMNS_ALLOWED_IN):
            for match in (*TRACK_COLUMN.finditer(source.code), *calls(source, rules.TRACK_ACCESSORS)):
                message = f"`{match[0].rstrip('(')}` reads a track's columns; use a cursor"
                yield source.violation(match.start(), "columns", message)


def check_tags(tree: Tree) -> Iterator[Violation]:
    definitions: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for source in tree.c_sources(rules.PROGRAM):
        for match in TAG_DEFINITION.finditer(source.code):
            definitions[match[1]].append((source.path, source.line_at(match.start())))
    for tag, places in definitions.items():
        for position, (path, line) in enumerate(places):
            if others := [other for other, _ in places[:position] + places[position + 1 :]]:
                more = f" and {len(others) - 1} more" if others[1:] else ""
                yield Violation(path, line, "tags", f"the tag `{tag}` is also defined in {others[0]}{more}")
