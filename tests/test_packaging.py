import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from refusal_core.paths import APP_FOLDER
from tests.support.browser import dashboard

OPEN_THE_DASHBOARD = """
from streamlit.testing.v1 import AppTest
from refusal_core.paths import APP_FOLDER
assert APP_FOLDER.name == "_app" and (APP_FOLDER / ".streamlit/config.toml").is_file()
app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120).run()
print(app.title[0].value, len(app.exception), len(app.table) > 0)
"""


def python(folder, *arguments, status=0):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """A folder in which Python finds the wheel's files, and not the checkout's."""
    folder = tmp_path_factory.mktemp("wheel")
    python(folder, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, APP_FOLDER)
    (wheel,) = folder.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(folder)
    return folder


def test_the_wheel_runs_outside_the_checkout(unpacked):
    assert python(unpacked, "-c", OPEN_THE_DASHBOARD).split() == ["Overview", "0", "True"]
    assert "strict" in python(unpacked, "-m", "refusal_core", "demo")


def test_the_wheel_runs_the_tutorial_and_prints_what_it_quotes(unpacked):
    tutorial = (APP_FOLDER / "docs/tutorial.md").read_text("utf-8")
    printed, quoted = "", 0
    shutil.copytree(unpacked / "refusal_core/_app/sample_data", unpacked / "sample_data")
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", tutorial, re.S):
        if kind == "python":
            python(unpacked, "-c", block)
        elif kind == "toml":
            (unpacked / "refusal-lab.toml").write_text(block, "utf-8")
        for line in block.splitlines() if kind in ("sh", "text") else ():
            if kind == "text":
                assert line in " ".join(printed.split())
                quoted += 1
                continue
            _, *words = shlex.split(line, comments=True)
            if words[0] == "app":
                with dashboard(unpacked, *words[1:]) as (_, server):
                    assert server.poll() is None
            else:
                status = int(line.partition("# exits with ")[2] or 0)
                printed = python(unpacked, "-m", "refusal_core", *words, status=status)
    assert quoted >= 4
    page = (unpacked / "decision.html").read_text("utf-8")
    assert ("Ship new" in page, "We advise shipping." in page) == (True, True)
