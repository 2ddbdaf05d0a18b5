import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from refusal_core.dashboard import launch
from refusal_core.dashboard.widgets.shell import session
from refusal_core.paths import APP_FOLDER


class Visitor:
    def __init__(self):
        self.app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120)
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace
        return self

    def open(self, page):
        self.app.switch_page(f"pages/{page}.py")
        return self.run()

    def upload(self, *files):
        uploads = [(name, text.encode(), "text/csv") for name, text in files]
        self.widget("file_uploader", "Upload your results").set_value(uploads)
        return self.run()

    def widget(self, kind, label):
        return next(w for w in self.app.get(kind) if label in w.label.replace("\\", ""))

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()

    def click(self, label):
        return self.set("button", label, True)

    @property
    def badges(self):
        row = self.app.container("badges")
        return [each.proto.popover.label.replace("\\", "") for each in row.get("popover")]

    @property
    def text(self):
        parts = [element.proto.body for element in self.app.get("html")]
        for kind in ("markdown", "caption", "info", "warning", "error"):
            parts += [element.value for element in self.app.get(kind)]
        parts += [table.value.to_csv() for table in self.app.table]
        return "\n".join(parts).replace("\\", "").replace("\u2060", "")


@pytest.fixture
def visitor(monkeypatch):
    # AppTest runs app.py as a script, where pages/ would bypass it; st.App turns that off.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    monkeypatch.setattr(session, "SECONDS_OF_A_DOUBLE_CLICK", 0)
    return Visitor()


@pytest.fixture
def launched(monkeypatch):
    """Call it with what the command line would hand to the server."""
    return lambda **given: monkeypatch.setattr(launch, "_given", launch.Launch(**given))
