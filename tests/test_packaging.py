import subprocess
import sys
import zipfile

from refusal_core.paths import APP_FOLDER

OPEN_THE_DASHBOARD = """
from streamlit import config
config.set_option("server.address", "127.0.0.1")  # AppTest does not read the wheel's settings.
from streamlit.testing.v1 import AppTest
from refusal_core.paths import APP_FOLDER
assert APP_FOLDER.name == "_app" and (APP_FOLDER / ".streamlit/config.toml").is_file()
app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120).run()
print(app.title[0].value, len(app.exception), len(app.table) > 0)
"""


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    def python(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, APP_FOLDER)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    assert python("-c", OPEN_THE_DASHBOARD).stdout.split() == ["Overview", "0", "True"]
    assert "strict" in python("-m", "refusal_core", "demo").stdout
