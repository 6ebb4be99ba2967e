"""A browser tab on a server, with what a user does there. Every action waits for <body data-ready>."""

import csv
import io
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import ConsoleMessage, Locator, Page
from support import ROOT, Server

LANE_PX = 18
_TAB_TABLE, _PAGE_TABLE = (ROOT / "static/pages/page_table.js").read_text().split("export const PAGES")
_TAB_TITLES = dict(re.findall(r"(\w+): \{\s+title: '(.+?)'", _TAB_TABLE))
PAGES = re.findall(r"^  (\w+): \{", _PAGE_TABLE, re.MULTILINE)
TAB_OF_PAGE = {title: _TAB_TITLES[tab] for tab, title in re.findall(r"TABS\.(\w+),\s+title: '(.+?)'", _PAGE_TABLE)}


class Viewer:
    def __init__(self, page: Page, server: Server) -> None:
        self.page, self.server = page, server
        self.errors: list[str] = []
        self.requests: list[str] = []
        self.panel = page.locator("#panel")
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._logged)
        page.on("request", lambda request: self.requests.append(request.url))

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.server.port}/"

    def _logged(self, message: ConsoleMessage) -> None:
        # The browser logs every refused request; the tests that cause one check what the page says about it.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.errors.append(message.text)

    def ready(self) -> "Viewer":
        self.page.wait_for_function("() => document.body?.hasAttribute('data-ready')")
        return self

    def visit(self, url: str) -> "Viewer":
        self.page.goto(url)
        return self.ready()

    def open(self, view: str, **params: object) -> "Viewer":
        return self.visit(f"{self.origin}?{urlencode({'session': self.server.session, 'view': view} | params)}")

    def reload(self) -> None:
        self.page.reload()
        self.ready()

    def back(self) -> None:
        self.page.evaluate("() => new Promise((done) => { addEventListener('popstate', done); history.back(); })")
        self.ready()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
            self.ready()

    def click(self, target: Locator) -> None:
        target.click()
        self.ready()

    def go(self, title: str) -> None:
        """Goes to the page with this title, through its tab. A tab's title leads to the page that the tab opens."""
        tab = self.page.locator("#topbar nav").get_by_role("link", name=TAB_OF_PAGE.get(title, title), exact=True)
        if not tab.get_attribute("aria-current"):
            self.click(tab)
        link = self.page.locator("#pages").get_by_role("link", name=title, exact=True)
        if title in TAB_OF_PAGE and self.page.locator("#pages").is_visible() and not link.get_attribute("aria-current"):
            self.click(link)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name, exact=True)

    def type(self, label: str, text: str) -> None:
        self.page.get_by_label(label, exact=True).fill(text)
        self.ready()

    @property
    def state(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.page.evaluate("() => location.href")).query))

    @property
    def text(self) -> str:
        return self.page.inner_text("#view")

    @property
    def title(self) -> str:
        """The title of the details panel."""
        return self.panel.locator("h2").inner_text()

    def clipped(self) -> list[str]:
        """The headings, figures and bars of controls that do not fit. Names may be cut, and show on hover."""
        script = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"
        return self.page.locator("#topbar, .toolbar, .head button, .row > .number").evaluate_all(script)

    def table(self, name: str) -> Locator:
        return self.page.locator(f'[data-table="{name}"]')

    def names(self, table: str) -> list[str]:
        """The first cell of each row that is drawn."""
        return self.table(table).locator(".row > :first-child").all_inner_texts()

    def cell(self, table: str, title: str) -> str:
        """The selected row's cell in the column with this title."""
        titles = self.table(table).get_by_role("columnheader").all_inner_texts()
        row = self.table(table).locator(".row[aria-selected=true]")
        return row.get_by_role("gridcell").nth(titles.index(title)).inner_text()

    def download(self, target: Locator) -> str:
        with self.page.expect_download() as pending:
            target.click()
        return pending.value.path().read_bytes().decode()

    def csv(self, table: str) -> list[dict[str, str]]:
        text = self.download(self.table(table).get_by_role("button", name="CSV"))
        return list(csv.DictReader(io.StringIO(text, newline="")))

    # The timeline

    @property
    def zoom(self) -> tuple[float, float]:
        state = self.state
        if "from_ns" in state:
            return float(state["from_ns"]), float(state["to_ns"])
        focus = self.server.get("timeline", session=state["session"])["focus"]
        return focus["start_ns"], focus["end_ns"]

    @property
    def labels(self) -> list[str]:
        return self.page.locator(".labels .label .cut").all_inner_texts()

    def label(self, text: str) -> Locator:
        return self.page.locator(".labels .label", has_text=text).first

    def point(self, track: str, at_ns: float, lane: int = 0) -> tuple[float, float]:
        """Where a time is in the window, near the bottom of a lane and so clear of any text."""
        canvas, label = self.page.locator(".stage canvas").bounding_box(), self.label(track).bounding_box()
        assert canvas and label
        start, end = self.zoom
        return canvas["x"] + canvas["width"] * (at_ns - start) / (end - start), label["y"] + lane * LANE_PX + 16

    def click_at(self, track: str, at_ns: float, lane: int = 0) -> None:
        self.page.mouse.click(*self.point(track, at_ns, lane))
        self.ready()

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()
        self.ready()

    def ink(self, point: tuple[float, float]) -> int:
        """How far from white the canvas is there: 0 for blank, over 100 for an event."""
        script = """(canvas, [x, y]) => {
            const box = canvas.getBoundingClientRect();
            const [red, green, blue] = canvas.getContext('2d').getImageData(x - box.x, y - box.y, 1, 1).data;
            return 765 - red - green - blue;
        }"""
        return self.page.locator(".stage canvas").evaluate(script, point)
