import pytest
from playwright.sync_api import expect

from tests.support.browser import dashboard, free_port
from tests.support.studies import replies


def test_only_an_invited_address_that_is_vouched_for_enters(browser, tmp_path, monkeypatch):
    pytest.importorskip("authlib", reason="The login needs streamlit[auth].")
    from tests.support.login_provider import LoginProvider

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    replies("AR", policy="secret").drop(columns="truth").to_csv(tmp_path / "a.csv", index=False)
    port, invited = free_port(), {"email": "a@example.com"}
    with LoginProvider(tenant="ours") as provider:
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit/secrets.toml").write_text(
            provider.secrets(f"http://127.0.0.1:{port}")
        )
        with dashboard(tmp_path, "a.csv", "--login", "@example.com", port=port) as (url, _):
            for provider.claims, words in (
                (invited | {"email_verified": True}, "1 policy, "),
                (invited | {"tid": "ours"}, "1 policy, "),
                (invited | {"tid": "theirs"}, "does not say that this address is verified"),
                ({"email": "a@example.org", "email_verified": True}, "has not been invited"),
            ):
                with browser.new_context() as context:
                    page = context.new_page()
                    page.goto(url)
                    page.get_by_role("button", name="Sign in").click(timeout=60_000)
                    expect(page.get_by_text(words)).to_be_visible()
                    assert "policy" in words or "secret" not in page.locator("body").inner_text()
