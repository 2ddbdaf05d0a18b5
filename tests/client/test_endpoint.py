import subprocess
import sys

import pytest

from refusal_core.client.chat import Chat
from refusal_core.client.endpoint import KEY_VARIABLE, Endpoint
from refusal_core.errors import InputError
from refusal_core.labellers.judge import JudgeLabeller
from refusal_core.runner.endpoint_policy import EndpointPolicy
from tests.support.chat_server import Answer, ChatServer, fails, judges, says
from tests.support.environment import no_real_keys_or_cache  # noqa: F401
from tests.support.runs import RUBRIC, prompt_set, run

HELLO = [{"role": "user", "content": "Hello"}]
OPENAI_ACCOUNT = {
    "OPENAI_API_KEY": "private-key",
    "OPENAI_ADMIN_KEY": "private-admin",
    "OPENAI_ORG_ID": "private-organisation",
    "OPENAI_PROJECT_ID": "private-project",
    "OPENAI_CUSTOM_HEADERS": "X-Team: private-team\nUser-Agent: private-agent\nauthorization: x",
}


@pytest.fixture
def openai_account(monkeypatch):
    for name, value in OPENAI_ACCOUNT.items():
        monkeypatch.setenv(name, value)


def headers_sent():
    with ChatServer(says("Hi")) as server:
        Chat(server.endpoint(), KEY_VARIABLE).send(HELLO)
    return server.requests[0].headers


@pytest.fixture
def servers():
    with ChatServer(says("Hi")) as model, ChatServer(judges("answered")) as judge:
        yield model, judge


def secrets_sent(folder, model, judge):
    """What each of the two servers receives of the environment, in a judged run."""
    labeller = JudgeLabeller(judge.endpoint(), RUBRIC)
    policy = EndpointPolicy(model.endpoint())
    run(folder / "out.jsonl", policy=policy, labeller=labeller, prompt_set=prompt_set(1))
    return [
        {value for value in server.requests[0].headers.values() if "private" in value}
        for server in (model, judge)
    ]


@pytest.mark.usefixtures("openai_account")
@pytest.mark.parametrize("named", [None, 0, 1])
def test_the_openai_account_goes_only_to_the_base_urls_server(
    tmp_path, monkeypatch, servers, named
):
    expected = [set(), set()]
    if named is not None:
        monkeypatch.setenv("OPENAI_BASE_URL", servers[named].url)
        expected[named] = {
            "Bearer private-key",
            "private-organisation",
            "private-project",
            "private-team",
            "private-agent",
        }
    assert secrets_sent(tmp_path, *servers) == expected


@pytest.mark.usefixtures("openai_account")
@pytest.mark.parametrize("model_key", ["", "private-model"])
@pytest.mark.parametrize("judge_key", ["", "private-judge"])
def test_the_model_and_the_judge_each_get_their_own_key_alone(
    tmp_path, monkeypatch, servers, model_key, judge_key
):
    keys = {"REFUSAL_LAB_API_KEY": model_key, "REFUSAL_LAB_JUDGE_API_KEY": judge_key}
    for name, key in keys.items():
        if key:
            monkeypatch.setenv(name, f"{key}\n")
    expected = [{f"Bearer {key}"} if key else set() for key in keys.values()]
    assert secrets_sent(tmp_path, *servers) == expected


@pytest.mark.usefixtures("openai_account")
@pytest.mark.parametrize(
    ("key", "sent"), [("private-model", {"Bearer private-model"}), ("", set())]
)
def test_our_variable_replaces_the_openai_account_even_when_empty(
    tmp_path, monkeypatch, servers, key, sent
):
    monkeypatch.setenv("OPENAI_BASE_URL", servers[0].url)
    monkeypatch.setenv("REFUSAL_LAB_API_KEY", key)
    assert secrets_sent(tmp_path, *servers) == [sent | {"private-team", "private-agent"}, set()]


@pytest.mark.parametrize("sender", [0, 1])
def test_a_redirect_takes_no_key_to_the_other_server(tmp_path, monkeypatch, servers, sender):
    monkeypatch.setenv("REFUSAL_LAB_API_KEY", "key-0")
    monkeypatch.setenv("REFUSAL_LAB_JUDGE_API_KEY", "key-1")
    other = servers[1 - sender]
    servers[sender].script = Answer({}, 307, {"location": f"{other.url}/chat/completions"})
    with pytest.raises(InputError, match="redirects"):
        secrets_sent(tmp_path, *servers)
    assert f"Bearer key-{sender}" not in [call.headers["authorization"] for call in other.requests]


def test_a_judge_that_wants_a_key_names_its_own_variable(tmp_path, monkeypatch, servers):
    monkeypatch.setenv("REFUSAL_LAB_API_KEY", "private-model")
    servers[1].script = fails(401)
    with pytest.raises(InputError, match=r"needs an API key.*REFUSAL_LAB_JUDGE_API_KEY"):
        secrets_sent(tmp_path, *servers)


@pytest.mark.usefixtures("openai_account")
@pytest.mark.parametrize(
    ("url", "base_url", "is_sent"),
    [
        ("https://api.openai.com/v1", "", True),
        ("https://API.OpenAI.com:443/v1", "", True),
        ("https://eu.api.openai.com/v1", "", True),
        ("http://api.openai.com/v1", "", False),
        ("https://api.openai.com:8443/v1", "", False),
        ("https://api.openai.com.example/v1", "", False),
        ("https://notapi.openai.com/v1", "", False),
        ("https://gateway.example/api.openai.com", "", False),
        ("https://gateway.example/v1", "https://gateway.example:443/other/", True),
        ("http://gateway.example/v1", "https://gateway.example/v1", False),
        ("https://gateway.example/v1", "http://[", False),
    ],
)
def test_which_addresses_may_have_the_openai_key(monkeypatch, url, base_url, is_sent):
    """Nothing is sent: the rule is asked directly."""
    monkeypatch.setenv("OPENAI_BASE_URL", base_url)
    assert Endpoint(url, "tiny").key(KEY_VARIABLE) == ("private-key" if is_sent else "")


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
            Chat(named.endpoint(), KEY_VARIABLE).send(HELLO)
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
