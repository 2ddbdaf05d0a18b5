"""The dashboard as a real server on loopback, and Chromium to use it."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

import pytest

STARTUP_SECONDS = 120


def chromium_path():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH. Install it, or set CHROMIUM to its path.")
    return path


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def dashboard(folder, *arguments, port=None, command=(sys.executable, "-m", "refusal_core", "app")):
    """Yield the address and the process."""
    port = port or free_port()
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    with log.open("ab") as output:
        server = subprocess.Popen(
            [*command, *map(str, arguments), "--port", str(port)],
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    try:
        _wait_until_up(url, server, log)
        yield url, server
    finally:
        server.kill()
        server.wait()


def _wait_until_up(url, server, log):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + STARTUP_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            direct.open(f"{url}/_stcore/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.2)
    pytest.fail(f"The dashboard did not start:\n{log.read_text()}")


def settle(page):
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    assert page.get_by_test_id("stException").count() == 0


def go_to(page, title):
    page.get_by_test_id("stSidebarNavLink").filter(has_text=title).click()
    page.get_by_role("heading", name=title, level=1).wait_for()
    settle(page)


def upload(page, *paths):
    box = page.get_by_test_id("stSidebar").get_by_test_id("stFileUploader").filter(visible=True)
    box.locator("input[type=file]").set_input_files(paths)
