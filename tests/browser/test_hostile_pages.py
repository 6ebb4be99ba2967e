"""Opens every page of the page table on captures whose names are all hostile, so a new page is covered too."""

import pytest
from playwright.sync_api import Error
from support.hostile import MARK, hostile, write_hostile
from viewer import PAGES

# This script runs in the browser, which saves a round trip per click. It opens a page, and then the tooltips of
# each chart, the first row of each table, and each choice of each group of buttons.
WALK = """async ([search, mark]) => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const flaws = new Set();
    let shown = false;
    const look = () => {
        shown ||= all('#view, #panel:not([hidden])').some((part) => part.textContent.includes(mark));
        const foreign = 'body :is(img, script, iframe, style, [onerror], a:not([href^="?"], [href^="api/"]))';
        for (const element of all(foreign)) flaws.add(element.outerHTML);
    };
    const settle = async () => {
        do await new Promise((resolve) => setTimeout(resolve));
        while (!document.body.hasAttribute('data-ready'));
        look();
    };
    const hover = (picture) => {
        const { x, y, width, height } = picture.getBoundingClientRect();
        for (let at = 0; at < 20 && height > 40; at++) {
            const [clientX, clientY] = [x + width * (at % 5 + 0.5) / 5, y + height * (at + 0.5) / 20];
            picture.dispatchEvent(new PointerEvent('pointermove', { clientX, clientY, bubbles: true }));
            look();
        }
    };
    const explore = async () => {
        all('#view canvas, #view svg').forEach(hover);
        for (let at = 0; at < all('#view [data-table]').length; at++) {
            all('#view [data-table]')[at].querySelector('.row')?.click();
            await settle();
        }
    };
    const open = () => (history.pushState(null, '', search), dispatchEvent(new Event('popstate')), settle());
    await open();
    const failure = document.querySelector('#view [role=alert]')?.textContent;
    if (failure) flaws.add(failure);
    const choices = () => all('#view .segmented:not([aria-label=Page]) [aria-pressed=false]');
    const count = choices().length;
    await explore();
    for (let at = 0; at < count; at++) {
        await open();
        choices()[at]?.click();
        await settle();
    }
    return { shown, flaws: [...flaws] };
}"""

SHOW_NAMES = {"sessions", "overview", "timeline", "op_profile", "kernels", "idle", "roofline", "ceilings"}
SHOW_NAMES |= {"utilization", "memory_profile", "hosts", "communication", "power", "compare", "runs", "trend"}


@pytest.mark.parametrize(("kind", "more"), [("xla", {"memory_viewer", "graph"}), ("torch", set())])
def test_names_stay_text_on_every_page(view, tmp_path, kind, more):
    viewer = view(write_hostile(tmp_path))
    viewer.page.on("dialog", lambda dialog: (viewer.errors.append("a script ran"), dialog.dismiss()))
    ids = {each["name"]: each["id"] for each in viewer.server.get("sessions")["sessions"]}
    session = ids.pop(hostile(kind))
    [baseline] = ids.values()
    event = viewer.server.get("events", session=session, q="img", limit=1)["rows"][0]["id"]
    viewer.open("sessions")
    showing = set()
    for name in PAGES:
        needs = f"&baseline={baseline}" if name.startswith("compare") else f"&event={event}" * (name == "timeline")
        seen = viewer.page.evaluate(WALK, [f"?session={session}&view={name}{needs}", MARK])
        assert (seen["flaws"], viewer.errors) == ([], []), name
        showing |= {name} if seen["shown"] else set()
    assert showing >= SHOW_NAMES | more


def test_the_policy_stops_a_page_that_tries_to_make_markup(view, sample):
    viewer = view(sample("pytorch-gpu")).open("sessions")
    with pytest.raises(Error, match="TrustedHTML"):
        viewer.page.evaluate("(text) => (document.body.innerHTML = text)", MARK)
    viewer.page.close()
    viewer.errors.clear()
