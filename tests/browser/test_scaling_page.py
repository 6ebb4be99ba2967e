"""The page of one job on different numbers of devices."""

from support.ranks import MS
from support.scaling import Job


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
