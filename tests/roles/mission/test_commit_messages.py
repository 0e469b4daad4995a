"""What `commit` makes of a message, and how it signs."""

import subprocess

import pytest

from rolebound import Run, roles
from rolebound.roles.mission.commits import names_feature, with_feature
from rolebound.stores import MemoryStore
from tests.support.programs import needs
from tests.support.repos import make_repo, sh

BRIEF = {"id": "F1", "goal": "Right the price.", "scope": ["src/**"], "checks": []}


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "shop", {"src/price": "wrong\n"})


def commit(repo, message):
    run = Run.start(roles.mission_worker, BRIEF, repo=repo, store=MemoryStore())
    sh(repo, "echo right > src/price")
    assert run.call("commit", {"message": message}).unmet == ()


@pytest.mark.parametrize("text", ["Do F1.", "Price (F1)", "F1: price", "[F1]", "F1, F2", "- F1 -"])
def test_punctuation_ends_a_features_id(text):
    assert names_feature(text, "F1")


@pytest.mark.parametrize("text", ["F1-B", "M2.F1", "M2-F1", "F1.b", "F1_b", "XF1"])
def test_a_longer_id_is_another_feature(text):
    assert not names_feature(text, "F1")


@pytest.mark.parametrize(
    ("given", "made"),
    [
        ("Price", "F1: Price"),
        ("fix(F1): price", "fix(F1): price"),
        ("fix: price", "fix: price\n\nRefs: F1"),
        ("feat(shop)!: price\n\nWhy.", "feat(shop)!: price\n\nWhy.\n\nRefs: F1"),
        ("fix: price\n\nSigned-off-by: A", "fix: price\n\nSigned-off-by: A\nRefs: F1"),
    ],
)
def test_the_id_is_added_where_it_spoils_no_convention(given, made):
    assert with_feature(given, "F1") == made


def test_escape_sequences_are_left_out(repo):
    commit(repo, "\x1b[31mfix:\x1b[0m price\x1b]0;title\x07\r\n\r\nOne\x08two\x9b2J\x1b")
    assert sh(repo, "git log -1 --format=%B") == "fix: price\n\nOne two\n\nRefs: F1"


@pytest.fixture
def agent(tmp_path_factory, monkeypatch):
    """The public half of a key that only a new agent holds."""
    folder = tmp_path_factory.mktemp("ssh")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(folder / "s"))
    with subprocess.Popen(["ssh-agent", "-Da", folder / "s"], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            sh(folder, "ssh-keygen -qt ed25519 -N '' -f key; ssh-add -q key; rm key")
            yield folder / "key.pub"
        finally:
            process.terminate()


@needs("ssh-agent")
def test_a_commit_is_signed_through_the_agent(repo, agent):
    sh(repo, "git config gpg.format ssh; git config commit.gpgsign true")
    sh(repo, f"git config user.signingkey {agent}")
    commit(repo, "Price")
    assert "BEGIN SSH SIGNATURE" in sh(repo, "git cat-file commit HEAD")


def test_hooks_do_not_get_the_agent_when_nothing_is_signed(repo, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", str(repo / "agent"))
    hook = repo / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text('#!/bin/sh\necho "[$SSH_AUTH_SOCK]" > ../seen\n')
    hook.chmod(0o755)
    commit(repo, "Price")
    assert sh(repo, "cat ../seen") == "[]"
