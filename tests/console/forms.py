"""Forms as a browser without scripts sends them: with their hidden fields, past the CSRF check."""

from copy import deepcopy
from dataclasses import dataclass, field
from html.parser import HTMLParser

from django.test import Client


@dataclass
class Form:
    action: str
    fields: dict = field(default_factory=dict)
    buttons: dict = field(default_factory=dict)


class _Reader(HTMLParser):
    def __init__(self, address):
        super().__init__()
        self.address, self.forms, self.form, self.button = address, [], None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and given.get("method") == "post":
            self.forms.append(Form(given.get("action") or self.address))
            self.form = self.forms[-1]
        elif self.form and tag == "input" and given.get("type") == "hidden":
            self.form.fields.setdefault(given["name"], []).append(given.get("value") or "")
        elif self.form and tag == "button":
            self.button = {given["name"]: given.get("value") or ""} if "name" in given else {}

    def handle_data(self, text):
        if self.button is not None and text.strip():
            self.form.buttons[text.strip()], self.button = self.button, None

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = self.button = None


def forms_on(page, address=""):
    reader = _Reader(address)
    reader.feed(page)
    return reader.forms


class Browser(Client):
    def __init__(self, signed_in=None, *, strict=True):
        super().__init__(enforce_csrf_checks=strict)
        if signed_in:
            self.cookies = deepcopy(signed_in.cookies)

    def request(self, **request):
        response = super().request(**request)
        # Django's client follows `url`, which the answer to a repeated form does not have.
        if not hasattr(response, "url"):
            response.url = response.get("Location")
        return response

    def form(self, address, button, **typed):
        """Open a page, and fill in the first form with this button."""
        page = self.get(address).text
        found = next(each for each in forms_on(page, address) if button in each.buttons)
        return Form(found.action, found.fields | found.buttons[button] | typed)

    def send(self, form):
        return self.post(form.action, form.fields, follow=True)

    def send_twice(self, form, *, lose_first):
        """Both results. On a slow line the first is lost, with its cookies, or seen to its end."""
        cookies = deepcopy(self.cookies)
        first = self.send(form)
        if lose_first:
            self.cookies = cookies
        return first, self.send(form)
