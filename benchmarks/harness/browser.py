"""A real browser, for the report's picture and its tests."""

import os

from selenium.webdriver import Chrome, ChromeOptions, ChromeService

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1440,1100"),
)


def headless_chromium(browser: str, driver: str) -> Chrome:
    """Start Chromium without a window. Given both paths, Selenium downloads nothing."""
    options = ChromeOptions()
    options.binary_location = browser
    for flag in _FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # root cannot start Chromium with the sandbox
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return Chrome(options, ChromeService(driver))
