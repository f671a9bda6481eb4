"""A ledger that is lost while serving is never started anew."""

import shutil
import threading
from pathlib import Path

from django.conf import settings
from django.test import Client

from memoryconsole.ledger import entries, recovery
from tests.maintenance.commands import run
from tests.support import Person, api_client, sweep


def causes(*answers):
    return {(each.status_code, each.json()["detail"].partition(".")[0]) for each in answers}


def test_nothing_is_served_or_written_until_the_ledger_is_back(host, tmp_path, monkeypatch):
    person, folder, aside = Person(host, "mira"), Path(settings.LEDGER), tmp_path / "ledger"
    path = f"memories/{host.remember('Keeps bees')['id']}"
    recovery.catch_up()
    older = shutil.copytree(folder, tmp_path / "older")
    person.switch("may_learn", "")
    assert Client().get("/readyz").status_code == 200
    before = entries.names()
    missing = {(503, "The ledger of withdrawals is missing")}

    shutil.move(folder, aside)
    with monkeypatch.context() as under_way:
        # A deletion that was already past the check at the start of its request.
        under_way.setattr(recovery, "ensure", lambda: None)
        under_way.setattr(api_client(threading.get_ident()), "raise_request_exception", False)
        assert causes(host.send("DELETE", path)) == missing
        assert not folder.exists()
        folder.mkdir()  # as a volume that is no longer mounted leaves it
        assert causes(host.send("DELETE", path)) == missing
    assert causes(host.send("GET", "status"), Client().get("/readyz")) == missing
    page = person.get("/me", headers={"Accept-Language": "de"})
    assert (page.status_code, '<html lang="de"' in page.text) == (503, True)
    assert list(folder.iterdir()) == []

    shutil.copytree(older, folder, dirs_exist_ok=True)
    behind = {(503, "The ledger of withdrawals is behind the database")}
    assert causes(host.send("DELETE", path), Client().get("/readyz")) == behind

    shutil.rmtree(folder)
    shutil.move(aside, folder)
    assert (entries.names(), host.recall()) == (before, ["Keeps bees"])
    host.ok("DELETE", path)
    assert person.page("/me")
    assert Client().get("/readyz").status_code == 200
    sweep()


def test_packs_that_are_lost_by_themselves_are_noticed(host, mira, tmp_path):
    recovery.catch_up()
    mira.switch("may_learn", "")
    run("compact_ledger")
    mira.switch("may_use", "")
    assert Client().get("/readyz").status_code == 200
    shutil.move(Path(settings.LEDGER, "packs"), tmp_path / "packs")
    behind = {(503, "The ledger of withdrawals is behind the database")}
    assert causes(Client().get("/readyz"), host.send("GET", "status")) == behind
    shutil.move(tmp_path / "packs", Path(settings.LEDGER, "packs"))
    assert Client().get("/readyz").status_code == 200
