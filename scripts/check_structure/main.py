"""The command line."""

import argparse
from collections import Counter
from pathlib import Path

from .code import check_file_calls, check_name_matching, check_tags, check_track_columns
from .dependencies import check_cycles, check_layers
from .folders import check_folder_sizes, check_readmes
from .tree import Tree

CHECKS = (
    check_layers,
    check_cycles,
    check_file_calls,
    check_name_matching,
    check_track_columns,
    check_tags,
    check_folder_sizes,
    check_readmes,
)


def main() -> int:
    parser = argparse.ArgumentParser(description="Checks the tree against scripts/check_structure/rules.py.")
    parser.add_argument("prefixes", metavar="PREFIX", nargs="*", help="report only paths that start like this")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[2], help="another checkout")
    arguments = parser.parse_args()

    tree = Tree(arguments.root)
    prefixes = tuple(prefix.removeprefix("./") for prefix in arguments.prefixes) or ("",)
    violations = sorted({found for check in CHECKS for found in check(tree) if found.path.startswith(prefixes)})
    for violation in violations:
        print(violation)
    if violations:
        counts = Counter(violation.rule for violation in violations)
        print("Broken rules:", ", ".join(f"{rule} {count}" for rule, count in counts.most_common()))
    return 1 if violations else 0
