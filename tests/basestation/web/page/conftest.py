"""Each test is one job, done at a desktop's width with a mouse and at a phone's with a finger."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.basestation.web.page.stations import Copy, record_site

PATIENCE_MS = 90_000  # Only a test that fails waits so long.
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}
# This list takes the place of Playwright's, so it repeats what keeps Chromium off the network.
UNWANTED = (
    "AimEnabled,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,"
    # These would start further processes for each window.
    "InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "WebUIOmniboxAimPopup,WebUIOmniboxPopup"
)
SWITCHES = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
    f"--disable-features={UNWANTED}",
]

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """Not for the session, since Playwright keeps this thread's event loop while it runs."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=SWITCHES)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    return record_site(tmp_path_factory.mktemp("recorded"))


@pytest.fixture
def station(recorded, tmp_path):
    with Copy(recorded, tmp_path / "data") as copy:
        yield copy


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture
def page(browser, screen, station):
    """It may raise no error, ask nothing of another host, and be no wider than the screen.

    A question is answered with yes, or with the text `page.answer`.
    """
    context = browser.new_context(base_url=station.url, locale="en-US", **SCREENS[screen])
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []

    page.answer = ""
    page.on("request", lambda asked: asked.url.startswith(station.url) or faults.append(asked.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "warning" and faults.append(line.text))
    page.on("dialog", lambda dialog: dialog.accept(page.answer))
    yield page
    width = page.evaluate("document.querySelector('main') && document.body.scrollWidth")
    context.close()
    assert faults == []
    assert (width or 0) <= SCREENS[screen]["viewport"]["width"]
