import pytest

from rolebound._secrets import looks_secret, redact
from rolebound.text import clip

RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.mark.parametrize(
    "name",
    [
        *("OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "PGPASSWORD", "MYSQL_PWD"),
        *("npm_config__authToken", "SSH_AUTH_SOCK", "GOOGLE_APPLICATION_CREDENTIALS", "DB_PASS"),
    ],
)
def test_a_variable_is_secret_by_its_name(name):
    assert looks_secret(name, "some value")


@pytest.mark.parametrize("value", ["postgres://me:pw@db/x", "host=db password=pw", f"ghp_{RANDOM}"])
def test_a_variable_is_secret_by_its_value(value):
    assert looks_secret("SETTING", value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "some value") for name in ("PATH", "PWD", "OLDPWD", "GIT_AUTHOR_NAME")),
        *((name, "some value") for name in ("GIT_CONFIG_KEY_0", "TOKENIZERS_CACHE", "MONKEY")),
        ("MAX_TOKENS", "100000"),
        ("USE_AUTH", "false"),
        ("DATABASE_URL", "postgres://me@db:5432/x"),
    ],
)
def test_ordinary_variables_are_not(name, value):
    assert not looks_secret(name, value)


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + RANDOM for prefix in ("sk-ant-api03-", "sk_live_", "ghp_", "github_pat_")),
        *(prefix + RANDOM for prefix in ("glpat-", "xoxb-1-", "AIza", "hf_", "npm_", "pypi-Ag")),
        "AKIA" + RANDOM[:16].upper(),
        f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}+/=\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_well_known_token_is_redacted(secret):
    assert redact(f"got '{secret}', expected 1") == "got '[redacted]', expected 1"
    assert secret not in redact(repr(f"one\n{secret}")).replace("\\n", "\n")
    assert secret not in redact(f"\x1b[31m{secret}\x1b[0m")


@pytest.mark.parametrize(
    "text", ["postgres://me:{}@db:5432/x", "redis://:{}@[::1]", "Authorization: Bearer {}"]
)
def test_only_the_credential_goes(text):
    assert redact(text.format(RANDOM)) == text.format("[redacted]")
    assert redact(text.format("[redacted]")) == text.format("[redacted]")


def test_the_environments_secrets_are_redacted_as_it_changes(monkeypatch):
    text = "with p4ss+word.* and p4ss+word.*-longer"
    assert redact(text) == text
    monkeypatch.setenv("DB_PASSWORD", "p4ss+word.*")
    monkeypatch.setenv("OTHER_TOKEN", "p4ss+word.*-longer\n")
    assert redact(text) == "with [redacted] and [redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "commit 9f3c2a7be41d08c65f1e0b7a3d94c8e2f6a1b5d0",
        "tests/test_task-Runner2-with-a-long-name.py::test_token[sk-learn-pipeline-with-scaling]",
        "http://localhost:8080/a@b ssh://git@example.com:22/x https://example.com:1?to=a@b.c",
        '{"url":"http://db:5432","mail":"a@b.c"}',
        "the bearer of-a-very-long-hyphenated-word, in postgres, with test_secret",
        __file__,
    ],
)
def test_ordinary_text_is_left_alone(text, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    monkeypatch.setenv("SECRET_KEY", "test_secret")
    monkeypatch.setenv("KEY_FILE", __file__)
    assert redact(text) == text


@pytest.mark.parametrize("piece", ["sk-", "eyJ", "://a:", "github_pat_", "Bearer ", "-----BEGIN "])
def test_a_megabyte_of_near_misses_is_no_trouble(piece):
    text = piece * ((1 << 20) // len(piece))
    assert redact(text) == text


@pytest.mark.parametrize("text", ["{0} {1}", "{1} {0}"])
def test_clipping_leaves_no_part_of_a_token(text):
    clipped = clip(text.format("ghp_" + "Zq7" * 12, "word " * 20), 60)
    assert "Zq7" not in clipped
    assert "[redacted]" in clipped
