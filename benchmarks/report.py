"""The picture of a report."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from ucurve import api

from .harness import Build, Unavailable, picture


@picture("docs/pictures/report.png")
def screenshot(file: Path) -> None:
    from .harness.browser import headless_chromium

    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        raise Unavailable("it needs Debian's chromium and chromium-driver")
    folder = Build("kummer_ladder", "kummer-a3-w68").folder()
    with TemporaryDirectory() as scratch, headless_chromium(browser, driver) as window:
        window.get(api.report(folder, output=Path(scratch, "report.html")).as_uri())
        window.find_element("css selector", ".gantt .critical[title*='*']").click()
        window.save_screenshot(str(file))
