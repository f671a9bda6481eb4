"""All that a person or a requester sees is in their language."""

import gettext
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.conf import settings
from django.utils.translation import trans_real

from tests.console.forms import Browser
from tests.privacy.desk import export, link
from tests.routes.requests import PAGES
from tests.routes.walk import fill
from tests.support import Visitor, as_owner, run_jobs

ROOT = Path(__file__).parents[2]
LANGUAGES = ["de", "es", "fr", "ja"]
GERMAN = {"Accept-Language": "de-AT,de;q=0.9"}


def language(response):
    return re.search('<html lang="(.+?)"', response.text)[1]


def catalogue(path):
    with path.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog | {"": ""}


def test_every_string_is_translated_and_compiled(tmp_path):
    if not shutil.which("xgettext"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install GNU gettext.")
    assert [code for code, _name in settings.LANGUAGES] == ["en", *LANGUAGES]
    skipped = shutil.ignore_patterns("__pycache__", "weights")
    for name in ("memoryconsole", "templates", "static"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=skipped)
    (tmp_path / "memoryconsole/text/weights").symlink_to(ROOT / "memoryconsole/text/weights")
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path),
        "DJANGO_SETTINGS_MODULE": "memoryconsole.settings",
        "MEMORYCONSOLE_HOME": str(tmp_path / "home"),
    }
    update = [sys.executable, "-m", "memoryconsole", "makemessages", "--all", "--no-obsolete"]
    subprocess.run(update, cwd=tmp_path, env=environment, check=True, capture_output=True)
    for code in LANGUAGES:
        folder = Path("memoryconsole/locale", code, "LC_MESSAGES")
        check = ["msgfmt", "--check-format", "--statistics", "-o", "new.mo", folder / "django.po"]
        told = subprocess.run(
            check, cwd=tmp_path, env=environment | {"LC_ALL": "C"}, capture_output=True
        )
        assert re.fullmatch(rb"\d{4} translated messages.\n", told.stderr), "Run scripts/translate."
        assert catalogue(tmp_path / "new.mo") == catalogue(ROOT / folder / "django.mo")


@pytest.fixture
def untranslated(monkeypatch):
    """Collects what is looked up in German and not found, as from a file that is not listed."""
    missing, known = set(), trans_real.translation("de")._catalog

    class Last(gettext.NullTranslations):
        def gettext(self, message):
            missing.add(message)
            return message

        def ngettext(self, one, many, count):
            missing.add(one)
            return one if count == 1 else many

    assert known.get("My memory")
    monkeypatch.setattr(trans_real.translation("de"), "_fallback", Last())
    return missing


def test_no_page_email_or_report_of_theirs_uses_a_string_that_is_not_listed(
    host,
    mira,
    victim,
    mailbox,
    untranslated,
):
    mira.submit("/me/language", language="de")
    for path, method, query in [*PAGES, ("/me/imports", "GET", {})]:
        if method == "GET":
            assert mira.get(fill(path, victim), fill(query, victim)).status_code < 500
    report = export(host)["report.html"]
    assert '<html lang="de">' in report
    status = link(mira.submit("/me/data/erase", sure="on", email="mira@example.com"), "requests")
    run_jobs()
    receipt = Browser().get(status)
    assert (language(receipt), "Art. 5" in receipt.text) == ("de", True)
    assert mailbox
    assert untranslated == set()


def test_their_choice_comes_before_the_link_and_the_link_before_the_browser(host):
    def visit(**options):
        visitor = Visitor(headers=GERMAN)
        url = host.ok("POST", "console-links", {"subject": "mira", **options})["url"]
        return visitor, language(visitor.post(url, follow=True))

    assert [visit(**each)[1] for each in ({}, {"language": "fr_CA"}, {"language": "tlh"})] == [
        "de",
        "fr",
        "de",
    ]
    visit()[0].submit("/me/language", language="ja")
    assert visit(language="fr")[1] == "ja"


def test_staff_and_programs_are_answered_in_english(agent, mira, admin):
    assert language(admin.get("/staff", headers=GERMAN)) == "en"
    assert language(mira.get("/me", headers=GERMAN)) == "de"
    [reason] = agent.write("May sail", "inference", headers=GERMAN).json()["reasons"]
    assert "It waits for the person to confirm it." in reason.values()


def test_dates_are_local(agent, mira):
    agent.remember("Keeps bees", observed_at="2026-03-04T12:00:00Z")
    mira.submit("/me/language", language="ja")
    assert "2026年3月4日" in mira.page("/me")


def test_a_consent_records_the_wording_that_was_shown(mira):
    mira.submit("/me/language", language="fr")
    shown = mira.get("/me/settings").context["wording"]
    assert 'name="language" value="fr"' in mira.page("/me/settings")
    mira.submit("/me/language", language="es")
    mira.submit("/me/topics/health", on="true", language="fr")
    assert as_owner("SELECT wording FROM tenants_consent") == [(shown,)]
    assert "vous" in shown


def test_a_requester_is_written_to_in_the_language_of_their_request(officer, mailbox):
    case = officer.take_in("access", name="Jonas", email="jonas@example.com", language="de")
    run_jobs()
    status = link(officer.page(case), "requests")
    assert language(Browser().get(status, {"language": "fr"})) == "fr"
    officer.submit(f"{case}/extend", text="Many records")
    run_jobs()
    first, second = (each.get_payload(decode=True).decode() for each in mailbox)
    assert ("Ihre" in first, "votre" in second.lower()) == (True, True)
