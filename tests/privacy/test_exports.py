import base64
import csv
import io
import json
import math
import re
import struct

import pytest
from django.test import Client

from memoryconsole.catalogue.registry import tables
from memoryconsole.privacy import archive, disclosure
from tests.privacy.desk import DESK, configure, erase, export, latest, link, summary, unzip
from tests.support import Agent, as_owner, columns_holding, run_jobs, tidy


def test_an_export_holds_every_catalogued_column_and_nobody_elses(host, planted, monkeypatch):
    monkeypatch.setattr(archive, "PART_BYTES", 4096)
    planted("zzmira")
    host.remember("Keeps zztom goats", subject="tom")
    holding = columns_holding("zzmira")
    files = export(host, "zzmira-old")
    assert as_owner("SELECT max(number) > 2 FROM privacy_part") == [(True,)]

    exported = set()
    for table in (t for t in tables.values() if t.subject and t.name != "privacy_part"):
        rows = json.loads(files[f"records/{table.name}.json"])
        assert len(rows) == summary(files)["records"][table.name]
        assert rows or table.name in ("privacy_erasure", "privacy_recipient"), table.name
        for row in rows:
            assert set(row) == table.columns - table.secret
            exported |= {f"{table.name}.{c}" for c in row if "zzmira" in str(row[c]).lower()}
    secret = {f"{table.name}.{column}" for table in tables.values() for column in table.secret}
    written_by_staff = {
        f"{name}.{column}"
        for name, rule in disclosure.RULES.items()
        for column in ([] if rule.theirs else rule.reviewed.split())
    }
    assert exported == holding - secret - written_by_staff
    assert not re.search("zztom|ladder", str(files))
    versions = [row for row in json.loads(files["memories.json"]) if row["source_ref"] == "zzmira"]
    assert ("Keeps wasps zzmira", False, True) in [
        (row["content"], row["current"], row["provided"]) for row in versions
    ]
    vector = base64.b64decode(json.loads(files["records/memories_embedding.json"])[0]["vector"])
    assert math.hypot(*struct.unpack(">384e", vector)) == pytest.approx(1, abs=0.01)
    assert "I keep zzmira bees" in files["report.html"]


def test_it_says_why_where_and_who_has_had_it(tenant, agent, host, officer):
    configure(tenant, purposes="Coaching", legal_basis="contract", location="Ireland")
    Agent(tenant, "Bystander")
    officer.submit(
        f"{DESK}/settings/agents/{agent.key.agent_id}", location="Ohio", provider="Zed AI"
    )
    host.remember("Keeps bees")
    agent.recall()
    files = export(host)
    told = summary(files)["information"]
    assert [(a["name"], a["location"], a["purposes"]) for a in told["agents"]] == [
        ("App", "Ireland", "Coaching"),
        ("Coach", "Ohio", "Coaching"),
    ]
    assert (told["model_providers"], told["legal_basis"]) == (
        ["Zed AI"],
        "A contract with the person",
    )
    assert all(word in files["report.html"] for word in ("Zed AI", "Not stated", "30 days after"))


def test_text_stays_text_in_the_report_and_the_spreadsheet(host):
    texts = ["=1+1", "+1", "-1", "@A1", "＝1", "<b>x</b> <!-- messages -->", 'a;=1,"b"\nc 蜂']
    host.say("<i>", *[("user", text) for text in ["\t=1", " =1", *texts]])
    for text in texts:
        host.remember(text, {"type": "user", "ref": "<u>"})
    files = export(host)
    for name in ("memories", "messages"):
        assert files[f"{name}.csv"].startswith("\ufeff")
        cells = [row["content"] for row in csv.DictReader(io.StringIO(files[f"{name}.csv"][1:]))]
        assert cells[-7:] == [f"'{text}" for text in texts[:5]] + texts[5:]
        assert [row["content"] for row in json.loads(files[f"{name}.json"])][-7:] == texts
    assert cells[:2] == ["'\t=1", "' =1"]
    assert files["report.html"].count("&lt;b&gt;x") == 2
    assert not re.search(r"<[biu]>|https?:|<script", files["report.html"])


def test_own_data_comes_at_once_and_mentions_after_redaction(host, mira, officer):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Okafor"})
    host.remember("Keeps bees")
    host.remember("Owes Mira Okafor for his wedding cake", subject="tom")
    mira.submit("/me/data/copy")
    path = f"/me/data/copy/{latest('privacy_export')}"
    assert mira.get(path).status_code == 409
    run_jobs()
    files = unzip(mira.get(path))
    assert "Keeps bees" in files["report.html"]
    assert "Owes" not in str(files)
    assert summary(files)["mentions"]["waiting"] == 1
    assert host.ok("GET", "requests")["results"][0]["state"] == "open"

    assert "<mark>Mira Okafor</mark>" in officer.page(f"{DESK}/mentions")
    officer.decide("released", text="Someone owes Mira Okafor")
    run_jobs()
    files = unzip(mira.get(path))
    assert summary(files)["mentions"]["released"] == ["Someone owes Mira Okafor"]
    assert "wedding" not in str(files)
    assert host.ok("GET", "requests")["results"][0]["state"] == "answered"


def test_a_link_needs_its_code_and_locks_after_wrong_ones(host):
    host.remember("Keeps bees")
    id = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs()
    shared, visitor = host.ok("POST", f"exports/{id}/shares"), Client()
    url, code = shared["url"], shared["code"]
    assert "bees" not in visitor.get(url).text
    assert (
        "Keeps bees" in unzip(visitor.post(url, {"code": f"{code[:4]} {code[4:]}"}))["memories.csv"]
    )
    assert [visitor.post(url, {"code": "0"}).status_code for _ in range(5)] == [400] * 4 + [410]
    assert visitor.post(url, {"code": code}).status_code == 410

    code = host.ok("POST", f"exports/{id}/shares")["code"]
    assert visitor.get(url).status_code == 200
    as_owner("UPDATE privacy_export SET expires_at = now()")
    assert visitor.post(url, {"code": code}).status_code == 410
    assert as_owner("SELECT count(*) FROM privacy_part") == [(1,)]
    tidy()
    assert as_owner("SELECT count(*) FROM privacy_part") == [(0,)]
    assert host.ok("GET", f"exports/{id}")["state"] == "expired"


def test_an_export_does_not_outlive_a_deletion_or_an_erasure(host, mira):
    bees = host.remember("Keeps zzbees")
    assert "zzbees" in str(export(host))
    delivered = latest("privacy_export")
    waiting = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs()
    mira.forget(bees)
    assert host.send("GET", f"exports/{delivered}/download").status_code == 404
    assert host.send("GET", f"exports/{waiting}/download").status_code == 409
    run_jobs()
    assert "zzbees" not in str(unzip(host.send("GET", f"exports/{waiting}/download")))
    erase(host)
    assert host.send("GET", f"exports/{waiting}/download").status_code == 404


def test_access_goes_before_erasure(host, officer):
    host.remember("Keeps bees")
    access, erasure = officer.take_in("access", "mira"), officer.take_in("erasure", "mira")
    officer.submit(f"{DESK}/erasures/new", request=erasure[-36:], typed="mira")
    run_jobs()
    assert host.ok("GET", "erasures")["results"][0]["state"] == "waiting"
    assert host.recall() == []

    officer.submit(f"{access}/copy")
    run_jobs()
    page = f"{DESK}/exports/{latest('privacy_export')}"
    unzip(officer.get(f"{page}/download"))
    run_jobs()
    assert host.ok("GET", "erasures")["results"][0]["state"] == "waiting", (
        "Checking is no delivery."
    )
    shown = officer.post(page).text
    code = re.search(r'id="code">([\d ]+)<', shown)[1]
    assert (
        "Keeps bees"
        in unzip(Client().post(link(shown, "downloads"), {"code": code}))["report.html"]
    )
    run_jobs()
    assert host.ok("GET", "erasures")["results"][0]["state"] == "done"
    assert {each["state"] for each in host.ok("GET", "requests")["results"]} == {"answered"}
