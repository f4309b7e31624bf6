"""Which credentials go to the server of `--url`. Requests go only to the local mock."""

import pytest
from chat_server import chat_server, rewrite
from commands import inline, write

from fairseq_para.paraphrasing.writers.credentials import OPENAI_KEY, OWN_KEY, key_variable

OPENAI = {
    OPENAI_KEY: "private-key",
    "OPENAI_ADMIN_KEY": "private-admin",
    "OPENAI_ORG_ID": "private-organization",
    "OPENAI_PROJECT_ID": "private-project",
    "OPENAI_WEBHOOK_SECRET": "private-webhook",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: private-header",
}


@pytest.fixture(autouse=True)
def made_up_credentials(monkeypatch):
    for name in (OWN_KEY, "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    for name, value in OPENAI.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def ask(tmp_path):
    path, flags = write(tmp_path / "in", ["It rained."]), ["--relation", "equivalent", "--fast"]
    return lambda url: inline("paraphrase", "model", path, *flags, "--url", url)


def wet(sentence, seed):
    return rewrite("It was wet.")


@pytest.mark.parametrize(
    ("url", "paired", "variable"),
    [
        ("https://api.openai.com/v1", "", OPENAI_KEY),
        ("https://API.OpenAI.com:443/v1", "", OPENAI_KEY),
        ("https://eu.api.openai.com/v1", "", OPENAI_KEY),
        ("http://api.openai.com/v1", "", OWN_KEY),
        ("http://api.openai.com:443/v1", "", OWN_KEY),
        ("https://api.openai.com:8443/v1", "", OWN_KEY),
        ("https://api.openai.com.example/v1", "", OWN_KEY),
        ("https://myapi.openai.com/v1", "", OWN_KEY),
        ("https://a.example/api.openai.com", "", OWN_KEY),
        ("https://a.example\\.api.openai.com/v1", "", OWN_KEY),
        ("https://api.openai.com@a.example/v1", "", OWN_KEY),
        ("https://a.example/v1", "https://A.example:443/other", OPENAI_KEY),
        ("http://a.example:8000/v1", "http://a.example:8000", OPENAI_KEY),
        ("http://a.example/v1", "https://a.example/v1", OWN_KEY),
        ("http://a.example:8001/v1", "http://a.example:8000/v1", OWN_KEY),
        ("https://b.a.example/v1", "https://a.example/v1", OWN_KEY),
        ("https://a.example/v1", "a.example", OWN_KEY),
        ("https://a.example/v1", "https://a.example:port", OWN_KEY),
        ("https://", "", OWN_KEY),
    ],
)
def test_the_address_decides_the_key(url, paired, variable):
    assert key_variable(url, {"OPENAI_BASE_URL": paired}) == variable


@pytest.mark.parametrize("own_key", ["", "own-key"])
@pytest.mark.parametrize("header", ["X-Gateway", "Authorization", "authorization", "User-Agent"])
def test_another_server_gets_nothing_of_openai(ask, monkeypatch, own_key, header):
    monkeypatch.setenv(OWN_KEY, own_key)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"{header}: private-header")
    with chat_server(wet) as server:
        assert ask(server.url).ok().out == "It was wet.\n"
    (call,) = server.calls
    assert call.key == f"Bearer {own_key or 'none'}"
    assert "private" not in str(call.headers)


def test_a_paired_server_gets_the_credentials_of_openai(ask, monkeypatch):
    monkeypatch.setenv(OWN_KEY, "own-key")
    with chat_server(wet) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        ask(server.url).ok()
    (call,) = server.calls
    names = ["Authorization", "OpenAI-Organization", "OpenAI-Project", "X-Gateway"]
    sent = ["Bearer private-key", "private-organization", "private-project", "private-header"]
    assert [call.headers[name] for name in names] == sent


@pytest.mark.parametrize("is_paired", [False, True])
def test_a_redirect_is_named_and_not_followed(ask, monkeypatch, is_paired):
    with chat_server(wet) as other, chat_server(lambda *_: (307, {}), other.url) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url * is_paired)
        done = ask(server.url)
    assert (done.status, len(server.calls), other.calls) == (1, 1, [])
    assert f"redirects to {other.url}," in done.err


@pytest.mark.parametrize(("is_paired", "variable"), [(False, OWN_KEY), (True, OPENAI_KEY)])
def test_a_refused_key_names_its_variable(ask, monkeypatch, is_paired, variable):
    with chat_server(lambda *_: (401, {})) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url * is_paired)
        done = ask(server.url)
    assert (done.status, f"set {variable} to this server's key" in done.err) == (1, True)
    assert (f"{OPENAI_KEY} is not sent" in done.err) != is_paired


@pytest.mark.parametrize("url", ["http://", "http://127.0.0.1:port/v1", "http://[::1/v1"])
def test_a_malformed_address_is_refused(ask, url):
    assert "--url must be such as" in ask(url).refusal()
