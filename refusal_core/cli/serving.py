"""Where the dashboard listens, and what must guard it there."""

from dataclasses import dataclass
from importlib.util import find_spec

import click

from refusal_core.cli.groups import option_group
from refusal_core.dashboard.access import (
    PASSPHRASE_VARIABLE,
    SHORTEST_PASSPHRASE,
    is_loopback,
    passphrase,
)
from refusal_core.errors import InputError

_EVERY_INTERFACE = ("", "0.0.0.0", "::")


@dataclass(frozen=True)
class Serving:
    port: int | None
    host: str
    server_name: tuple[str, ...]
    login: tuple[str, ...]

    def check(self) -> None:
        if 0 < len(passphrase()) < SHORTEST_PASSPHRASE:
            raise InputError(
                f"{PASSPHRASE_VARIABLE} needs {SHORTEST_PASSPHRASE} characters or more."
            )
        if self.login:
            self._check_login()
        elif not passphrase() and (self.server_name or not is_loopback(self.host)):
            raise InputError(
                "Other machines could read your data.",
                remedy=f"Set a passphrase in the environment variable {PASSPHRASE_VARIABLE}, or "
                "add --login EMAIL for an OIDC login.",
            )
        if self.host in _EVERY_INTERFACE and not self.server_name:
            raise InputError("Add --server-name NAME: the name or address that visitors will use.")

    def _check_login(self) -> None:
        from streamlit.auth_util import get_secrets_auth_section

        if not all("@" in who for who in self.login):
            raise InputError("--login takes an email address, or a domain such as @example.com.")
        needed = ("redirect_uri", "cookie_secret", "client_id", "client_secret")
        auth = get_secrets_auth_section()
        if missing := [key for key in (*needed, "server_metadata_url") if not auth.get(key)]:
            raise InputError(
                f"--login needs {', '.join(missing)} under [auth] in .streamlit/secrets.toml."
            )
        if not find_spec("authlib"):
            raise InputError("--login needs Authlib.", remedy="Run: pip install 'streamlit[auth]'")

    @property
    def flags(self) -> list[str]:
        """The other settings are in .streamlit/config.toml. Flags outrank the environment."""
        names = [*self.server_name, *([] if self.host in _EVERY_INTERFACE else [self.host])]
        return [
            f"--server.address={self.host}",
            "--browser.gatherUsageStats=false",
            f"--browser.serverAddress={names[0]}",
            *(
                f"--server.allowedHosts={n}"
                for n in dict.fromkeys([*names, "127.0.0.1", "localhost"])
            ),
            *([f"--server.port={self.port}"] if self.port else []),
        ]


serving_options = option_group(
    "serving",
    Serving,
    click.option(
        "--port", type=click.IntRange(1, 65535), help="By default, the first free from 8501."
    ),
    click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        help=f"The address to listen on. Beyond loopback, needs {PASSPHRASE_VARIABLE} or --login.",
    ),
    click.option(
        "--server-name", multiple=True, metavar="NAME", help="A name that visitors reach it by."
    ),
    click.option(
        "--login",
        multiple=True,
        metavar="EMAIL|@DOMAIN",
        help="Admit these people, through Streamlit's OIDC login.",
    ),
)
