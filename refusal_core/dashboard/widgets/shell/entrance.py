"""What stands between a visitor and the data."""

import streamlit as st
from streamlit import config, net_util
from streamlit.auth_util import get_secrets_auth_section

from refusal_core.dashboard import access, launch


def stop_address_lookups() -> None:
    """Streamlit asks checkip.amazonaws.com for our address when a foreign origin connects."""
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)


def _unguarded() -> bool:
    # `streamlit run app.py` can be given an address without passing the command's own check.
    guarded = launch.given().invited or len(access.passphrase()) >= access.SHORTEST_PASSPHRASE
    address = st.get_option("server.address")
    # No address means every interface, except under AppTest, where nothing listens.
    listens = bool(address) or not config.get_option("global.appTest")
    return listens and not guarded and not access.is_loopback(address)


def _is_vouched_for() -> bool:
    provider = get_secrets_auth_section().get("server_metadata_url", "")
    return access.is_vouched_for(st.user.to_dict(), provider)


def _needs_login() -> bool:
    invited = launch.given().invited
    return bool(invited) and not (
        st.user.get("is_logged_in")
        and access.is_invited(st.user.to_dict(), invited)
        and _is_vouched_for()
    )


def is_private() -> bool:
    """Whether every visitor is someone at this machine, who can read its folders anyway."""
    guarded = launch.given().invited or access.passphrase()
    return not (guarded or _unguarded())


def admitted() -> bool:
    needs_passphrase = access.passphrase() and not st.session_state.get("admitted")
    return not (_unguarded() or _needs_login() or needs_passphrase)


def door() -> None:
    st.title("Sign in")
    if _unguarded():
        st.error(
            "This server listens beyond its own machine, so it shows nothing. Restart it with a "
            f"passphrase of {access.SHORTEST_PASSPHRASE} characters or more in "
            f"`{access.PASSPHRASE_VARIABLE}`."
        )
    elif not _needs_login():
        _ask_for_passphrase()
    elif st.user.get("is_logged_in"):
        why = (
            "This account has not been invited."
            if _is_vouched_for()
            else "The provider does not say that this address is verified."
        )
        st.error(f"{why} Ask whoever started the server.")
        st.button("Sign out", on_click=st.logout)
    else:
        st.button("Sign in", type="primary", on_click=st.login)


def _ask_for_passphrase() -> None:
    def try_it() -> None:
        attempt, st.session_state["attempt"] = st.session_state["attempt"], ""
        st.session_state["admitted"] = access.is_passphrase(attempt)

    with st.form("door", width=420):
        st.text_input("Passphrase", type="password", key="attempt", autocomplete="off")
        st.form_submit_button("Enter", type="primary", on_click=try_it)
    if st.session_state.get("admitted") is False:
        st.error("That is not the passphrase.", width=420)
