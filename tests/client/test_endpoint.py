import subprocess
import sys

import pytest

from refusal_core.client.chat import Chat
from refusal_core.client.endpoint import Endpoint
from refusal_core.errors import InputError
from tests.support.chat_server import Answer, ChatServer, says
from tests.support.environment import no_real_keys_or_cache  # noqa: F401

HELLO = [{"role": "user", "content": "Hello"}]


def headers_sent():
    with ChatServer(says("Hi")) as server:
        Chat(server.endpoint()).send(HELLO)
    return server.requests[0].headers


@pytest.mark.parametrize(
    ("variables", "key"),
    [
        ({}, "none"),
        ({"OPENAI_API_KEY": "theirs"}, "theirs"),
        ({"OPENAI_API_KEY": "theirs", "REFUSAL_LAB_API_KEY": "ours\n"}, "ours"),
        ({"OPENAI_API_KEY": "theirs", "REFUSAL_LAB_API_KEY": ""}, "none"),
        ({"REFUSAL_LAB_API_KEY": "ours", "OPENAI_CUSTOM_HEADERS": "authorization: x"}, "ours"),
        ({"OPENAI_ADMIN_KEY": "admin"}, "none"),
    ],
)
def test_key_comes_from_the_environment(monkeypatch, variables, key):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert headers_sent()["authorization"] == f"Bearer {key}"


def test_openai_account_stays_out_of_local_calls(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-1")
    assert not {"openai-organization", "openai-project"} & set(headers_sent())


def test_malformed_key_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("REFUSAL_LAB_API_KEY", "secret\nhalf")
    with pytest.raises(InputError) as raised:
        headers_sent()
    assert "secret" not in str(raised.value)


def test_only_the_named_server_is_called(monkeypatch):
    with ChatServer(says("Wrong")) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        redirect = Answer({}, 307, {"location": f"{other.url}/chat/completions"})
        with ChatServer(redirect) as named, pytest.raises(InputError, match="redirects"):
            Chat(named.endpoint()).send(HELLO)
    assert (len(named.requests), len(other.requests)) == (1, 0)


@pytest.mark.parametrize(
    "url",
    [
        "http://me:secret@localhost/v1",
        "http://me:secret/x@localhost/v1",
        "http://localhost/v1?key=secret",
        "me:secret@localhost",
        "localhost:8080",
        "http://[secret/v1",
        "",
    ],
)
def test_bad_urls_are_refused_without_being_repeated(url):
    with pytest.raises(InputError) as raised:
        Endpoint(url, "tiny")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("options", [{"model": " "}, {"timeout": 0}, {"retries": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Endpoint(**{"url": "http://localhost/v1", "model": "tiny", **options})


def test_the_full_path_means_its_base():
    assert Endpoint("http://localhost/v1/chat/completions/", "tiny").url == "http://localhost/v1"


def test_the_client_library_loads_only_when_used():
    check = "import sys, refusal_core.labellers.judge; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
