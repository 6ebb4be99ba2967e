"""The pages of the Compare tab."""

import pytest
from support.runs import noisy_steps, steady_steps, trace_of, write_run
from support.scaling import Job

MS = 1_000_000


def ids_of(tab):
    return {session["name"]: session["id"] for session in tab.server.get("sessions")["sessions"]}


def test_from_one_run_to_the_op_that_rose(view, tmp_path):
    write_run(tmp_path / "before", noisy_steps(1), cuda_runtime_version=1)
    write_run(tmp_path / "after", noisy_steps(2, slower={"aten::softmax": 200_000}), "label = <b>new</b>")
    tab = view(tmp_path)
    ids = ids_of(tab)
    tab.open("compare", session=ids["after"])
    assert "<b>new</b>" in tab.text and "95% interval" in tab.text
    tab.page.get_by_label("Baseline", exact=True).select_option(label="before")
    tab.ready()
    assert tab.page.locator(".verdict").first.inner_text() == "Slower"
    assert (tab.names("op changes")[0], tab.names("environment")) == ("aten::softmax", ["cuda_runtime_version"])

    tab.click(tab.button("Settings"))
    tab.type("Tokens per step", "4096")
    tab.click(tab.button("Apply"))
    tab.click(tab.button("Kernels"))
    tab.reload()
    assert tab.names("kernel changes")[0] == "softmax_kernel" and "Tokens/s" in tab.text

    tab.page.get_by_label("Gate").select_option("5%")
    tab.ready().click(tab.button("Swap"))
    assert (tab.state["session"], tab.state["baseline"]) == (ids["before"], ids["after"]) and "Gate: passed" in tab.text
    assert tab.page.locator(".verdict").first.inner_text() == "Faster"
    tab.click(tab.button("Ops"))
    row = tab.table("op changes").locator(".row").first
    tab.click(row)
    tab.reload()
    assert tab.title == "aten::softmax"
    assert set(tab.panel.locator("dd").all_inner_texts()[:4]) <= set(row.locator("> *").all_inner_texts())
    tab.click(tab.link("All of aten::softmax in the baseline"))
    assert (tab.state["view"], tab.state["session"], tab.title) == ("op_profile", ids["after"], "aten::softmax")


def test_the_selection_and_the_chip_follow_their_runs(view, tmp_path):
    for name, lengths in (("a", [MS, 3 * MS]), ("b", [MS, 6 * MS]), ("c", [MS])):
        for rank, length in enumerate(lengths):
            trace = trace_of(steady_steps([length] * 8), distributedInfo={"rank": rank})
            trace.write(tmp_path / name / f"{name}{rank}.json")
    tab = view(tmp_path)
    ids = ids_of(tab)
    tab.open("compare", session=ids["b"], baseline=ids["a"], host="b1", end_ns=24 * MS, chip="h100-sxm")
    assert "6 ms against the baseline's 3 ms" in tab.text
    assert "H100" in tab.page.locator("tr", has_text="Hardware").locator("td").last.inner_text()
    tab.click(tab.button("Swap"))
    assert "3 ms against the baseline's 6 ms" in tab.text
    assert ("chip" not in tab.state, tab.state["baseline_chip"]) == (True, "h100-sxm")
    tab.click(tab.table("op changes").locator(".row").first)
    tab.click(tab.link("All of aten::mm in the baseline"))
    assert tab.state["chip"] == "h100-sxm" and "12.0 ms" in tab.panel.inner_text()
    tab.back()
    tab.go("Timelines")
    assert [text[:14] for text in tab.page.locator(".side option:checked").all_inner_texts()] == [
        "ProfilerStep#1",
        "ProfilerStep#2",
    ]

    tab.open("compare", session=ids["b"], baseline=ids["c"], host="b1")
    assert "c has no host like b1" in tab.text
    tab.click(tab.button("Keep the baseline whole"))
    assert "6 ms against the baseline's 1 ms" in tab.text
    tab.click(tab.button("Swap"))
    assert "1 ms against the baseline's 6 ms" in tab.text

    assert "H100" not in tab.open("runs", session=ids["b"], chip="h100-sxm").text

    tab.open("compare", session=ids["b"], repeats=ids["a"])
    assert tab.page.get_by_role("option", name="a (a repeat)").is_disabled()


def test_an_empty_file_is_named_and_fails_the_gate(view, tmp_path):
    for name in ("before", "after"):
        write_run(tmp_path / name, steady_steps([MS] * 8))
    (tmp_path / "after/slow.pt.trace.json").touch()
    tab = view(tmp_path)
    ids = ids_of(tab)
    for limit, badge in (({}, "Incomplete"), ({"fail_above": "5%"}, "Gate: failed")):
        tab.open("compare", session=ids["after"], baseline=ids["before"], **limit)
        text = tab.page.locator(".gate").inner_text()
        assert text.startswith(badge) and "slow.pt.trace.json was skipped. It is empty." in text


def test_two_timelines_stay_lined_up_at_their_steps(view, tmp_path):
    write_run(tmp_path / "before", steady_steps([7 * MS, 2 * MS, 2 * MS, 2 * MS]))
    write_run(tmp_path / "after", steady_steps([4 * MS] * 4))
    tab = view(tmp_path)
    ids = ids_of(tab)
    tab.open("compare", session=ids["after"], baseline=ids["before"])
    tab.go("Timelines")
    tab.open("compare_timelines", **{key: tab.state[key] for key in ("session", "baseline")}, from_ns=0, to_ns=4 * MS)

    def point(side, at_ns):
        stage, state = tab.page.locator(".stage").nth(side), tab.state
        canvas, label = (
            stage.locator("canvas").bounding_box(),
            stage.locator(".label", has_text="Stream 7").bounding_box(),
        )
        start, end = float(state["from_ns"]), float(state["to_ns"])
        return canvas["x"] + canvas["width"] * (at_ns - start) / (end - start), label["y"] + 16

    def is_busy(side, at_ns):
        script = """(canvas, [x, y]) => {
            const box = canvas.getBoundingClientRect();
            return canvas.getContext('2d').getImageData(x - box.x, y - box.y, 1, 1).data[0] < 200;
        }"""
        return tab.page.locator(".stage canvas").nth(side).evaluate(script, point(side, at_ns))

    def kernels():
        """Each step's kernel fills its second half."""
        return [[is_busy(side, share * MS) for share in (0.8, 1.3, 2.3)] for side in (0, 1)]

    expected = [[False, True, False], [False, False, True]]
    assert kernels() == expected
    tab.drag(point(1, 0.5 * MS), point(1, 2.5 * MS))
    assert float(tab.state["from_ns"]) == pytest.approx(0.5 * MS, rel=0.02)
    assert kernels() == expected
    tab.press("s")
    tab.reload()
    assert float(tab.state["from_ns"]) < 0.4 * MS and kernels() == expected
    tab.page.mouse.click(*point(0, 1.3 * MS))
    assert (tab.ready().state["session"], tab.title) == (ids["before"], "mm_kernel")


def test_the_matrix_leads_to_a_comparison_with_repeats(view, tmp_path):
    for name, hardware, length in (("a1", "old", 4 * MS), ("a2", "old", 4 * MS), ("b", "new", MS)):
        write_run(tmp_path / name, steady_steps([length] * 4), f"workload=w\nhardware={hardware}\ntokens_per_step=8")
    tab = view(tmp_path).open("runs")
    figures = tab.page.locator(".matrix a b")
    assert figures.all_inner_texts() == ["4.00 ms", "1.00 ms"]
    tab.page.get_by_label("Figure").select_option(label="Tokens/s")
    tab.ready().reload()
    assert figures.all_inner_texts() == ["2.00 k", "8.00 k"]
    tab.click(tab.page.locator(".matrix a.best"))
    ids = ids_of(tab)
    assert [tab.state[key] for key in ("session", "baseline", "baseline_repeats")] == [ids["b"], ids["a1"], ids["a2"]]
    assert "Between the repeats" in tab.text
    tab.back()
    tab.click(tab.page.get_by_role("button", name="Sessions (3)"))
    tab.page.get_by_label("a1").uncheck()
    tab.click(tab.button("Apply"))
    assert tab.names("runs") == ["a2", "b"]


def test_the_page_finds_the_runs_and_leads_from_a_loss_to_its_page(view, tmp_path):
    Job(all_gather_ns=MS).write(tmp_path)
    tab = view(tmp_path).open("scaling")
    assert tab.names("scaling") == ["gpus-1", "gpus-2", "gpus-4"]
    assert "79.5%" in tab.page.locator(".stat", has_text="Efficiency on 4 devices").inner_text()
    assert "all-gather" in tab.page.locator(".stat", has_text="Main loss").inner_text()

    tab.page.get_by_role("combobox", name="Run", exact=True).select_option("2")
    tab.ready()
    tab.reload()
    assert tab.page.locator("table.plain tr").last.inner_text().split()[:5] == ["Step", "9.12", "ms", "8.08", "ms"]
    tab.click(tab.link("Communication: all-gather"))
    assert (tab.state["view"], tab.page.title().partition(" ")[0]) == ("communication", "gpus-2")


def test_the_page_asks_where_nothing_tells_the_kind_of_scaling(view, tmp_path):
    Job(has_shapes=False).write(tmp_path, (1, 2))
    tab = view(tmp_path).open("scaling")
    assert "Strong or weak?" in tab.text and "Smaller ops" not in tab.text
    tab.click(tab.page.get_by_role("button", name="Strong", exact=True))
    assert tab.state["scaling"] == "strong"
    assert "as you stated" in tab.text and "Smaller ops" in tab.text


def test_a_fused_operation_leads_to_the_op_that_holds_it(view, tmp_path):
    write_run(tmp_path / "eager", [{"aten::mul": 300_000, "aten::tanh": 200_000, "idle": 100_000}] * 8)
    write_run(tmp_path / "compiled", [{"triton_poi_fused_mul_tanh_0": 250_000, "idle": 100_000}] * 8)
    tab = view(tmp_path).open("compare", session="compiled", baseline="eager", group="kernel")
    assert tab.names("fusion") == ["mul", "tanh"]
    total = tab.page.locator(".framework tr", has_text="Dispatch and launch").first
    assert total.locator("td").all_inner_texts()[1:3] == ["180 ns", "90 ns"]
    tab.click(tab.table("fusion").locator(".row").first)
    assert tab.title == "triton_poi_fused_mul_tanh"
