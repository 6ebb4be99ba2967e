"""Where a panel shows two times or two rates of one op, the panel says what each one covers."""

from collections.abc import Callable
from pathlib import Path

from support import Instruction, Program, Space
from viewer import Viewer

View = Callable[..., Viewer]
US = 1000


def fact(viewer: Viewer, label: str) -> str:
    return viewer.panel.locator(f"dt:text-is('{label}') + dd").inner_text()


def write_pooled_op(folder: Path) -> Path:
    """The op's event lasts 10 µs, and the thread pool finishes its work after 70 µs."""
    space, program = Space(), Program("jit_f", 7)
    add = Instruction("add", "add", "f32[1000]", ["p", "p"])
    space.add_program(program.computation("main", Instruction("p", "parameter", "f32[1000]"), add))
    host = space.plane("/host:CPU")
    host.line("caller").event("add", 0, 10 * US, {"hlo_op": "add", "program_id": 7})
    host.line("worker").event("end: add", 70 * US)
    return space.write(folder / "h.xplane.pb")


def test_an_op_on_a_cpu_shows_its_time_with_the_thread_pool(view: View, tmp_path: Path) -> None:
    viewer = view(write_pooled_op(tmp_path)).open("op_profile", op="add")
    assert fact(viewer, "Total") == "70.0 µs" and "Real covers" not in viewer.panel.inner_text()
    viewer.click(viewer.link("Longest run"))
    assert (fact(viewer, "Duration"), fact(viewer, "With thread pool")) == ("10.0 µs", "70.0 µs")
    assert fact(viewer, "Real · ideal").startswith("70.0 µs") and "thread pool" in fact(viewer, "Real covers")
    viewer.open("timeline").click_at("XLA Ops", 5 * US)
    assert fact(viewer, "Real · ideal").startswith("70.0 µs")


def test_a_roofline_without_ceilings_leads_to_their_form(view: View, tmp_path: Path) -> None:
    viewer = view(write_pooled_op(tmp_path)).open("roofline")
    assert viewer.text.count("A CPU has no datasheet") == 1
    viewer.click(viewer.link("Set the ceilings →"))
    viewer.click(viewer.button("Choose a chip or enter figures"))
    assert viewer.button("Apply").is_visible()


def test_the_op_tree_is_drawn_even_if_a_link_names_no_op(view: View, tmp_path: Path) -> None:
    viewer = view(write_pooled_op(tmp_path)).open("op_profile", op="nothing")
    assert viewer.title == "No details" and "All ops" in viewer.page.inner_text(".chart-slot")


def test_a_card_gives_the_rooflines_bandwidth_beside_that_of_all_memories(view: View, corpus: Path) -> None:
    viewer = view(corpus / "tpu-v4-jax-matmul-1").open("roofline", op="fusion")
    assert fact(viewer, "Bytes").startswith("60.0 MiB · 71.8 GB/s")
    assert fact(viewer, "Main memory") == f"40.0 MiB · {viewer.cell('roofline', 'Bandwidth')}"
