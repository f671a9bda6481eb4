"""The main flows, from outside: through a browser, the installed client and the command."""

import io
import json
import re
import secrets
import subprocess
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.authenticator import code_for
from tests.browser.steps import follow, press
from tests.server.embedded.installation import eventually

ADA = "ada@example.com"
PATIENCE_MS = 60_000
UUID = r"[0-9a-f]{8}-[0-9a-f-]{27}"


class Walk:
    def __init__(self, app, browser, mail):
        self.app, self.browser, self.mail = app, browser, mail
        self.password, self.faults = secrets.token_urlsafe(), []
        expect.set_options(timeout=PATIENCE_MS)

    def steps(self):
        """Take each step, and yield its name."""
        for step in (
            self.set_up,
            self.sign_in,
            self.reset_a_password_by_email,
            self.add_and_use_a_second_factor,
            self.invite,
            self.write_and_recall,
            self.correct_on_the_persons_page,
            self.export,
            self.open_every_page,
            self.back_up,
            self.erase_and_verify_the_receipt,
            self.restore,
            self.read_the_api_docs,
        ):
            step()
            log = self.app.log.read_text().splitlines()
            self.faults += [line for line in log if re.search('"level": "(error|critical)"', line)]
            assert not self.faults, "\n".join(self.faults)
            yield step.__name__.replace("_", " ")

    def visit(self, url):
        """In a new browser profile. A failed request, or a script's error, fails the step."""
        page = self.browser.new_context(base_url=self.app.url).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("response", lambda r: r.status < 400 or self.faults.append(f"{r.status} {r.url}"))
        page.goto(url)
        return page

    def client(self, call):
        """The result of one call to the installed client."""
        program = "import json, memoryconsole_client as package\n"
        program += f"print(json.dumps(package.Client().{call}))"
        env = self.app.env | {"MEMORYCONSOLE_URL": self.app.url, "MEMORYCONSOLE_KEY": self.key}
        output = subprocess.check_output([self.app.python, "-c", program], env=env, cwd="/")
        return json.loads(output)

    def recalled(self, query, subject):
        found = self.client(f"recall({query!r}, subject={subject!r})")["results"]
        return [each["content"] for each in found]

    def give_password(self):
        page = self.visit("/account/sign-in")
        page.get_by_label("Email").fill(ADA)
        page.get_by_label("Password").fill(self.password)
        press(page, "Sign in")
        return page

    def set_up(self):
        link = eventually(lambda: re.search(r"http\S+/setup/\S+", self.app.log.read_text()))[0]
        page = self.visit(link)
        page.get_by_label("Your organisation’s name").fill("Acme")
        page.get_by_label("Your name").fill("Ada")
        page.get_by_label("Your email address").fill(ADA)
        page.get_by_label("Choose a password").fill(self.password)
        press(page, "Set up")
        expect_admin(page)

    def sign_in(self):
        self.admin = self.give_password()
        expect_admin(self.admin)

    def reset_a_password_by_email(self):
        page = self.visit("/account/sign-in")
        follow(page, "Forgot your password?")
        page.get_by_label("Email").fill(ADA)
        press(page, "Send the link")
        [email] = eventually(lambda: self.mail.received)
        page.goto(re.search(r"http\S+", email.get_content())[0])
        self.password = secrets.token_urlsafe()
        for field in page.locator("[type=password]").all():
            field.fill(self.password)
        press(page, "Save password")
        assert "Your password is changed" in page.content(), self.faults
        self.admin.reload()
        assert "/account/sign-in" in self.admin.url
        self.sign_in()

    def add_and_use_a_second_factor(self):
        self.admin.goto("/account/app")
        key = self.admin.locator("pre").inner_text()
        self.admin.get_by_label("Authenticator code").fill(code_for(key))
        press(self.admin, "Turn on")
        codes = self.admin.get_by_role("group", name="Recovery codes").inner_text().split()
        # The app's next code, since each works once.
        for code in (code_for(key, seconds_ahead=30), codes[0]):
            self.admin = self.give_password()
            self.admin.get_by_label("Code").fill(code)
            press(self.admin, "Sign in")
            expect_admin(self.admin)

    def invite(self):
        self.admin.goto("/staff/members/invite")
        self.admin.get_by_label("Email address").fill("noor@example.com")
        self.admin.get_by_label("Reviewer").check()
        press(self.admin, "Invite")
        page = self.visit(self.admin.get_by_label("Invitation link").inner_text())
        page.get_by_label("Your name").fill("Noor")
        page.get_by_label("Choose a password").fill(secrets.token_urlsafe())
        press(page, "Join")
        expect(page.get_by_role("heading", name="Inbox")).to_be_visible()

    def write_and_recall(self):
        can = "--can=read,write,link,privacy"
        self.key = self.app.run("create_key", "acme", "--agent=App", can).strip()
        for subject, text in (("mira", "Keeps bees"), ("tom", "Plays the cello")):
            written = self.client(f"remember({text!r}, subject={subject!r}, source='user')")
            assert written["outcome"] == "stored"
        # No word is shared, so only the embedder can find it.
        assert eventually(lambda: self.recalled("honey insects", "mira")) == ["Keeps bees"]

    def correct_on_the_persons_page(self):
        self.mira = page = self.visit(self.client("console_link(subject='mira')"))
        press(page, "Continue")
        follow(page, "Keeps bees")
        follow(page, "Correct")
        page.locator("[name=content]").fill("Keeps hens")
        press(page, "Save correction")
        assert self.recalled("hens", "mira") == ["Keeps hens"]

    def export(self):
        self.mira.goto("/me/data")
        press(self.mira, "Prepare my copy")
        with zipfile.ZipFile(io.BytesIO(download(self.mira, "Download"))) as archive:
            assert "Keeps hens" in archive.read("memories.json").decode()
            assert "Keeps hens" in archive.read("report.html").decode()

    def open_every_page(self):
        """One of each kind that links lead to, since a wheel may lack a template or a file."""
        seen = set()
        for page, start in ((self.admin, "/staff"), (self.mira, "/me")):
            waiting = [start]
            while waiting:
                path = waiting.pop()
                if (kind := re.sub(rf"{UUID}|\?.*", "", path)) not in seen:
                    seen.add(kind)
                    response = page.request.get(path)
                    assert response.ok, (path, response.status)
                    if "text/html" in response.headers["content-type"]:
                        links = re.findall(r'(?:href|src)="(/[^"#]*)', response.text())
                        waiting += [link.replace("&amp;", "&") for link in links]
        assert len(seen) > 40, seen

    def back_up(self):
        self.backup = self.app.home.with_name("memory.dump")
        self.app.run("backup", self.backup)

    def erase_and_verify_the_receipt(self):
        self.mira.goto("/me/data/erase")
        self.mira.get_by_label("I understand").check()
        press(self.mira, "Erase me")
        receipt = self.app.home.with_name("receipt.json")
        receipt.write_bytes(download(self.mira, "Download the signed receipt"))
        assert json.loads(receipt.read_bytes())["stage"] == "erased"
        self.app.run("verify_receipt", receipt, "--key", self.app.run("public_key").strip())

    def restore(self):
        self.client("remember('Sails a dinghy', subject='tom', source='user')")
        assert self.recalled("dinghy", "tom") == ["Sails a dinghy"]
        self.app.stop()
        self.app.run("restore", self.backup)
        self.app.start()
        assert self.recalled("cello", "tom") == ["Plays the cello"]
        assert self.recalled("dinghy", "tom") == []
        assert self.recalled("hens", "mira") == []

    def read_the_api_docs(self):
        page = self.visit("/api/docs")
        assert "/api/v1/recall" in page.content()
        assert "/api/v1/recall" in page.request.get("/api/openapi.json").json()["paths"]


def expect_admin(page):
    expect(page.get_by_role("link", name="Settings")).to_be_visible()


def download(page, name):
    """The file behind a link that appears once a job has finished."""
    link = page.get_by_role("link", name=name)
    eventually(lambda: page.reload() and link.count())
    with page.expect_download() as started:
        link.click()
    return Path(started.value.path()).read_bytes()
