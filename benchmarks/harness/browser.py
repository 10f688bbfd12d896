"""A real browser, for the report's picture and its tests."""

import os

from selenium.webdriver import Chrome, ChromeOptions, ChromeService

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1440,1100"),
)


def headless_chromium(browser: str, driver: str) -> Chrome:
    """Both are paths, so that Selenium downloads nothing."""
    options = ChromeOptions()
    options.binary_location = browser
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*_FLAGS, *["--no-sandbox"] * is_root):  # root cannot start it with the sandbox
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return Chrome(options, ChromeService(driver))
