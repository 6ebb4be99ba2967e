"""The power page shows a log's figures and plots, and the timeline its tracks."""

from support import power


def test_figures_plots_and_tracks(view, tmp_path):
    power.training().write(tmp_path / "worker.pt.trace.json")
    (tmp_path / "gpu.csv").write_text(power.nvidia(power.readings(hours=2), reasons=True))
    (tmp_path / "<img src=x>.csv").write_text(power.nvidia(power.readings(hours=0.1)))
    viewer = view(tmp_path).open("power")
    assert "Which zone" in viewer.page.inner_text(".logs") and "Energy per step" not in viewer.text
    viewer.page.get_by_role("combobox", name="Time zone of the logs").select_option("UTC+02:00")
    viewer.page.wait_for_selector(".stats")
    assert viewer.state["power_zone"] == "UTC+02:00"
    viewer.click(viewer.link("Overview"))
    viewer.click(viewer.page.locator("li", has_text="throttled by heat").get_by_role("link"))
    assert viewer.state["view"] == "power"
    assert "691 J" in viewer.page.inner_text(".stats") and "GPU 1: thermal" in viewer.page.inner_text(".stats")
    logs = viewer.page.inner_text(".logs")
    assert "UTC+02:00" in logs and "No overlap" in logs and "<img src=x>.csv" in logs

    viewer.page.locator(".plot").first.hover(position={"x": 150, "y": 50})
    assert "Power: 410.25 W" in viewer.page.inner_text("#tooltip")
    viewer.click(viewer.table("power").get_by_text("GPU 0"))
    viewer.reload()
    viewer.page.locator(".plot").first.hover(position={"x": 160, "y": 50})
    assert "Power: 400.25 W" in viewer.page.inner_text("#tooltip")

    viewer.click(viewer.link("On the timeline"))
    assert sum("Power (W)" in label for label in viewer.labels) == 2


def test_without_a_log_it_says_how_to_make_one(view, tmp_path):
    power.training().write(tmp_path / "worker.pt.trace.json")
    assert "nvidia-smi --query-gpu" in view(tmp_path).open("power").text
