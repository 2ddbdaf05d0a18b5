import pytest
from click.testing import CliRunner

from refusal_core.cli.main import cli
from tests.support.environment import no_real_keys_or_cache  # noqa: F401


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Run a command in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0):
        result = CliRunner().invoke(cli, [*line.split(), *map(str, more)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
