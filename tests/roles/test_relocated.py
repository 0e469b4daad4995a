"""Briefs follow a folder that was moved or copied."""

from attrs import evolve

from rolebound import Brief, roles
from rolebound.roles._builder.vault import Vault


def move(path):
    assert path.startswith("/")
    return path.replace("/old/", "/new/")


def test_a_brief_with_no_paths_stays_as_it_is():
    for kind in (Brief, roles.builder.brief, roles.mission_worker.brief):
        brief = kind(id="a", goal="b", scope=("/old/src",))
        assert brief.relocated(move) == brief


def test_the_mission_directory_moves():
    brief = roles.mission_worker.brief(
        id="a", goal="b", scope=(), mission_dir="/old/repo/m", mission_files={"plan/a": "1"}
    )
    assert brief.relocated(move) == evolve(brief, mission_dir="/new/repo/m")


def test_the_vault_moves_within_the_workspace_or_beside_it():
    def moved(vault):
        return roles.builder.brief(goal="b", vault=vault).relocated(move).vault

    digests = {"PLAN.md": "1"}
    assert moved(Vault("/old/repo/v", digests, ("v",))) == Vault("/new/repo/v", digests, ("v",))
    assert moved(Vault("/old/v", digests, ("/old/v",))) == Vault("/new/v", digests, ("/new/v",))


def test_the_partner_moves_but_not_the_files_that_records_name():
    brief = roles.spec_worker.brief(
        id="a", goal="b", project="p.json", partner="/old/twin", external=("/old/data.csv",)
    )
    assert brief.relocated(move) == evolve(brief, partner="/new/twin")
    assert evolve(brief, partner=None).relocated(move).partner is None
