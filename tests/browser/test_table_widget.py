"""What the table widget does alike for short and long tables."""

from collections.abc import Callable
from pathlib import Path

from support import Trace
from support.hlo import Instruction, Program
from support.wire import write_file
from viewer import Viewer

View = Callable[..., Viewer]


def write_kernels(path: Path, count: int, **args: object) -> Path:
    trace = Trace()
    for number in range(count):
        trace.kernel(f"k{number % 2}", number * 10_000, 5000, args=args)
    return trace.write(path / "h.pt.trace.json")


def sort_by(viewer: Viewer, table: str, title: str) -> None:
    viewer.click(viewer.table(table).get_by_role("columnheader").get_by_role("button", name=title, exact=True))


def test_sorting_a_long_table_keeps_as_many_rows(view: View, tmp_path: Path) -> None:
    program = Program("jit_f", 1)
    program.computation("main", *[Instruction(f"p.{number}", "parameter") for number in range(2100)])
    viewer = view(write_file(tmp_path / "f.hlo.pb", program.encode())).open("graph", show="instructions")
    sort_by(viewer, "instructions", "Instruction")
    assert viewer.table("instructions").locator(".tally").inner_text() == "2,000 of 2,100 rows"


def test_launch_shapes_sort_by_size_and_names_by_their_numbers(view: View, tmp_path: Path) -> None:
    trace = Trace()
    for number, grid in ((10, [9, 1, 1]), (2, [2, 64, 1]), (1, [100, 1, 1])):
        trace.kernel(f"k{number}", number * 10_000, 5000, args={"grid": grid})
    viewer = view(trace.write(tmp_path / "h.pt.trace.json")).open("kernels")
    sort_by(viewer, "kernels", "Grid")
    assert viewer.names("kernels") == ["k10", "k1", "k2"]
    sort_by(viewer, "kernels", "Kernel")
    assert viewer.names("kernels") == ["k1", "k2", "k10"]


def test_the_server_sorts_the_launch_shapes_of_a_long_table_by_size(view: View, tmp_path: Path) -> None:
    trace = Trace()
    for number in range(10_001):
        trace.kernel(f"k{number}", number * 10_000, 5000, args={"grid": [2, 64, 1] if number else [100, 1, 1]})
    viewer = view(trace.write(tmp_path / "h.pt.trace.json")).open("kernels")
    sort_by(viewer, "kernels", "Grid")
    assert viewer.names("kernels")[0] == "k0"


def test_only_the_columns_that_the_user_chose_are_remembered(view: View, tmp_path: Path) -> None:
    write_kernels(tmp_path / "bare", 2)
    write_kernels(tmp_path / "shaped", 2, grid=[4, 1, 1])
    viewer = view(tmp_path).open("kernels", session="bare")
    viewer.click(viewer.button("Columns"))
    viewer.page.get_by_label("Mean", exact=True).uncheck()
    titles = viewer.open("kernels", session="shaped").table("kernels").get_by_role("columnheader").all_inner_texts()
    assert "Grid" in titles and "Mean" not in titles


def test_a_csv_has_the_same_columns_at_any_length(view: View, tmp_path: Path) -> None:
    write_kernels(tmp_path / "short", 5)
    write_kernels(tmp_path / "long", 2101)
    viewer = view(tmp_path)
    short, long = (viewer.open("idle", session=name).csv("gaps") for name in ("short", "long"))
    assert (len(short), len(long)) == (4, 2100)
    assert short[0] == long[0]
