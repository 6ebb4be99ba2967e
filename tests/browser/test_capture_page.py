"""The Capture button."""

import threading

import pytest
from nginx import run_nginx
from playwright.sync_api import expect
from support.fleet import Fleet
from support.profiler import Call, sends, targets
from viewer import Viewer


@pytest.fixture
def offer(view, tmp_path):
    def start(hosts):
        viewer = view("--capture-target", targets(hosts), "--capture-dir", tmp_path, tmp_path)
        viewer.visit(viewer.origin).click(viewer.button("Capture"))
        return viewer, viewer.page.get_by_role("form", name="Capture")

    return start


def test_there_is_no_button_without_targets(view, sample):
    viewer = view(sample("jax-gpu")).open("overview")
    assert (viewer.button("Copy link").count(), viewer.button("Capture").count()) == (1, 0)


def test_a_capture_shows_progress_and_opens_its_session(offer, profiler):
    may_answer = threading.Event()
    chosen, other = profiler(lambda call: may_answer.wait() and sends()(call)), profiler(sends())
    viewer, form = offer([chosen, other])
    form.get_by_label(other.target).uncheck()
    form.get_by_label("Duration").select_option("60 s")
    form.get_by_label("Python").select_option("1")
    viewer.button("Start").click()
    expect(form.get_by_role("listitem").first).to_contain_text("recording")
    expect(form.get_by_role("progressbar")).to_be_visible()
    may_answer.set()
    viewer.ready()
    assert viewer.state == {"session": viewer.server.session}
    assert "Step" in viewer.text and not form.is_visible()
    assert (chosen.calls[0].options[9], chosen.calls[0].options[4], other.connection_count) == ([60_000], [1], 0)


def test_failures_stay_in_view_as_text(offer, profiler):
    good, odd, stuck = profiler(sends()), profiler(lambda call: call.end(13, "<b>no</b>")), profiler(Call.hang)
    viewer, form = offer([good, odd, stuck])
    viewer.button("Start").click()
    expect(form.get_by_role("listitem").nth(0)).to_contain_text("done")
    expect(form.get_by_role("listitem").nth(1)).to_contain_text("status 13: <b>no</b>")
    viewer.click(viewer.button("Stop"))
    assert viewer.state == {"session": viewer.server.session}
    assert form.get_by_role("status").inner_text() == "Captured 1 of 3 hosts."
    assert "stopped" in form.get_by_role("listitem").nth(2).inner_text()


def test_it_works_behind_a_proxy_on_plain_http(browser, serve, profiler, tmp_path):
    """Over plain HTTP a browser sends no Sec-Fetch-Site header, so the server must rely on Origin."""
    logs, token = tmp_path / "logs", "the-token-of-the-team"
    flags = ["--capture-target", profiler(sends()).target, "--capture-dir", logs, "--logdir", logs]
    server = serve(flags=[*flags, "--token", token, "--allow-host", "box.test"])
    with (
        run_nginx(tmp_path, plain=server.port, prefixed=server.port) as port,
        browser.new_context(proxy={"server": f"127.0.0.1:{port}"}) as context,
    ):
        viewer = Viewer(context.new_page(), server).visit(f"http://box.test/proxy/6006/?token={token}")
        viewer.click(viewer.button("Capture"))
        viewer.click(viewer.button("Start"))
        assert "session" in viewer.state and viewer.errors == []


def test_the_fullest_top_bar_has_room_for_it(view, profiler, tmp_path):
    folder = tmp_path / "a-run-with-a-long-name-that-says-what-was-tried"
    Fleet(hosts=2, devices=2, steps=2, layers=1).write(folder)
    (folder / "host-0009.xplane.pb").write_bytes(b"junk")
    viewer = view(tmp_path, "--capture-target", profiler().target, "--capture-dir", tmp_path)
    viewer.open("overview", start_ns=1, end_ns=5_000_000)
    assert viewer.page.locator("#topbar :is(select, .chip, .warning)").count() == 4
    assert viewer.button("Capture").is_visible() and viewer.clipped() == []
