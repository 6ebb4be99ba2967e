"""Checks who includes or imports whom: the order of layers, and cycles."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from . import rules
from .tree import Tree, Violation

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
STATIC_IMPORT = re.compile(r"""^(?:import|export)\b(?:[^;'"`()=]*?\bfrom)?\s*['"]([^'"]+)['"]""", re.MULTILINE)


@dataclass(frozen=True)
class Edge:
    """An include or an import."""

    path: str
    line: int
    target: str

    def violation(self, rule: str, message: str) -> Violation:
        return Violation(self.path, self.line, rule, message)


def beside(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def list_includes(tree: Tree) -> Iterator[Edge]:
    for source in tree.c_sources():
        for match in INCLUDE.finditer(source.uncommented):
            nearby = beside(source.path, match[1])
            yield Edge(source.path, source.line_at(match.start()), nearby if nearby in tree.paths else match[1])


def list_imports(tree: Tree) -> Iterator[Edge]:
    for source in tree.page_scripts():
        for match in STATIC_IMPORT.finditer(source.text):
            yield Edge(source.path, source.line_at(match.start()), beside(source.path, match[1]))


def layer_of(path: str) -> str | None:
    return next((layer for layer in rules.LAYERS if path.startswith(layer)), None)


def check_layers(tree: Tree) -> Iterator[Violation]:
    strays = {
        "/".join(path.split("/")[:2]) for path in tree.paths if path.startswith(rules.PROGRAM) and not layer_of(path)
    }
    for stray in strays:
        if stray not in tree.paths or stray.endswith(rules.SOURCE_SUFFIXES):
            yield Violation(stray, 0, "layers", "this belongs to no layer")
    for edge in list_includes(tree):
        layer, target_layer = layer_of(edge.path), layer_of(edge.target)
        owner = rules.LIBRARY_OWNERS.get(edge.target)
        if owner and edge.path.startswith(rules.PROGRAM) and layer != owner:
            yield edge.violation("layers", f"only {owner} may include <{edge.target}>")
        if layer and target_layer and layer != target_layer:
            allowed = rules.NARROW_LAYERS.get(layer, rules.LAYERS[: rules.LAYERS.index(layer)])
            if target_layer not in allowed:
                yield edge.violation("layers", f"{layer} may not include {edge.target}")
    for edge in list_imports(tree):
        for folder, forbidden in rules.FORBIDDEN_IMPORTS.items():
            if edge.path.startswith(folder) and edge.target.startswith(forbidden):
                yield edge.violation("layers", f"{folder} may not import {edge.target}")


def module_of(path: str) -> str:
    return re.sub(r"\.[ch]$", "", path)


def sibling_folders(edge: Edge) -> tuple[str, str] | None:
    """Returns the two folders of one parent that the edge leads from and to, unless one end lies in the parent."""
    ours, theirs = edge.path.split("/")[:-1], edge.target.split("/")[:-1]
    for depth, (our, their) in enumerate(zip(ours, theirs, strict=False), start=1):
        if our != their:
            return "/".join(ours[:depth]) + "/", "/".join(theirs[:depth]) + "/"
    return None


def shortest_paths(graph: dict[str, set[str]], start: str) -> dict[str, list[str]]:
    paths, queue = {start: [start]}, deque([start])
    while queue:
        node = queue.popleft()
        for successor in sorted(graph.get(node, set()) - paths.keys()):
            paths[successor] = [*paths[node], successor]
            queue.append(successor)
    return paths


def find_cycles(rule: str, links: Iterable[tuple[str, str, Edge]]) -> Iterator[Violation]:
    """Reports each link between two nodes that lies on a cycle, at the first edge that makes the link."""
    graph: dict[str, set[str]] = defaultdict(set)
    edges: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for origin, target, edge in links:
        if origin != target:
            graph[origin].add(target)
            edges[origin, target].append(edge)
    paths_from = {node: shortest_paths(graph, node) for node in graph}
    for (origin, target), (first, *others) in edges.items():
        if way_back := paths_from.get(target, {}).get(origin):
            more = f" (and {len(others)} more like this line)" if others else ""
            yield first.violation(rule, f"cycle: {' -> '.join([origin, *way_back])}{more}")


def check_cycles(tree: Tree) -> Iterator[Violation]:
    includes = [edge for edge in list_includes(tree) if edge.target in tree.paths]
    edges = [*includes, *list_imports(tree)]
    yield from find_cycles("module-cycle", ((module_of(edge.path), module_of(edge.target), edge) for edge in edges))
    # The order of layers already rules out cycles between layers, and names the one include that is at fault.
    within_layers = [edge for edge in edges if not layer_of(edge.path) or layer_of(edge.path) == layer_of(edge.target)]
    folder_links = ((*folders, edge) for edge in within_layers if (folders := sibling_folders(edge)))
    yield from find_cycles("folder-cycle", folder_links)
