import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

MISSING = "No browser found. Run `apt-get install chromium`, or set CHROMIUM to one's path."


def find():
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def launch(browser_type, *options):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    return browser_type.launch(executable_path=find(), args=[*quiet, *options])


@contextmanager
def running():
    with sync_playwright() as playwright:
        browser = launch(playwright.chromium)
        yield browser
        browser.close()
