"""One question, put to each surface as its user would put it. Each gives the text that it shows."""

import re
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

from refusal_core.cli.main import cli
from refusal_core.options.asked import Options
from refusal_core.options.declaration import FRACTION
from refusal_core.paths import APP_FOLDER
from tests.support.reports import Markup, text_of


def flattened(text):
    return " ".join(re.sub(r"[\\*\u200e\u2060]", "", text).split())


@dataclass
class Question:
    file: Path
    options: dict
    """As the library's keywords."""

    def typed(self, percent=False):
        for name, value in self.options.items():
            declared = Options.declared()[name]
            if isinstance(value, dict):
                (value,) = map("=".join, value.items())
            in_percent = percent and declared.bounds is FRACTION
            yield declared, f"{value * 100:g}" if in_percent else str(value)

    def run(self, command, *more):
        flags = [
            f"--{declared.flag}" if declared.kind is bool else f"--{declared.flag}={text}"
            for declared, text in self.typed()
        ]
        words = [command, str(self.file), *flags, *map(str, more)]
        return CliRunner().invoke(cli, words, catch_exceptions=False)

    def terminal(self, command):
        return flattened(self.run(command).stdout)

    def report(self, suffix):
        path = self.file.with_suffix(suffix)
        done = self.run("report", "--out", path)
        assert done.exit_code == 0, done.output
        return text_of(path)

    def window(self):
        """The dashboard, opened by a link that holds the options, with the file uploaded."""
        app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120)
        app.query_params["data"] = "own"
        app.query_params.update({d.address: text for d, text in self.typed(percent=True)})
        app.run()
        app.get("file_uploader")[0].set_value([("test.csv", self.file.read_bytes(), "text/csv")])
        return app.run()


def page_text(app, page):
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception, app.exception[0].stack_trace
    parts = []
    for element in app.main:
        if element.type == "html":
            parts += Markup(element.proto.body).parts
        elif element.type in ("markdown", "caption", "warning", "error"):
            parts.append(element.value)
        elif element.type == "table":
            parts += map(str, element.value.reset_index().to_numpy().ravel())
    return flattened(" ".join(parts))
