"""The verbs of a page for the person. All need a key with `link`."""

import base64
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from memoryconsole_client import person_types as p
from memoryconsole_client import types as t
from memoryconsole_client._binding import listing, verb
from memoryconsole_client._steps import Pages, Steps, field_of, segment, send


class PersonVerbs:
    # On any client

    @listing
    def subjects(self, *, words: str | None = None) -> Pages[p.Subject]:
        """By id. `words` is any part of an id, a name, an alias or an email."""
        return Pages("subjects", q=words)

    @verb
    def get_subject(self, subject: str) -> Steps[p.Subject]:
        """Their details, switches and opt-ins."""
        return send("GET", f"subjects/{segment(subject)}")

    @listing
    def recalls(
        self, *, subject: str | None = None, memory: str | None = None, recall: str | None = None
    ) -> Pages[p.Use]:
        """What every agent was given about a person, newest first."""
        return Pages("recalls", subject=subject, memory=memory, recall=recall)

    @listing
    def consents(self, *, subject: str | None = None) -> Pages[p.Consent]:
        """Each opt-in and withdrawal, newest first."""
        return Pages("consents", subject=subject)

    @verb
    def set_consent(
        self, topic: str, given: bool, *, wording: str, subject: str | None = None
    ) -> Steps[int]:
        """Record the choice and the words that were shown. Returns how many memories went."""
        body = {"subject": subject, "topic": topic, "given": given, "wording": wording}
        return field_of("deleted", send("POST", "consents", body, repeatable=False))

    @verb
    def switch(
        self,
        *,
        may_learn: bool | None = None,
        may_use: bool | None = None,
        may_search: bool | None = None,
        agent: str | None = None,
        subject: str | None = None,
    ) -> Steps[p.Subject]:
        """Set the switches that are given, for one agent or for all."""
        switches = {"may_learn": may_learn, "may_use": may_use, "may_search": may_search}
        return send("POST", "switches", {"subject": subject, "agent": agent, **switches})

    @verb
    def pin(self, id: str, pinned: bool = True) -> Steps[t.Memory]:
        """Have a thread's context always carry a memory, or stop that."""
        return _control(id, pinned=pinned)

    @verb
    def pause(self, id: str, paused: bool = True, *, spare: Sequence[str] = ()) -> Steps[t.Memory]:
        """Pause a memory and what says the same but for `spare`, or resume it."""
        return _control(id, paused=paused, spare=list(spare))

    @verb
    def set_expiry(self, id: str, expires_at: datetime | str | None) -> Steps[t.Memory]:
        """None means never."""
        return _control(id, expires_at=expires_at)

    @verb
    def sayings(self, id: str) -> Steps[p.Sayings]:
        """What else a correction, pause or deletion would reach."""
        return send("GET", f"memories/{segment(id)}/sayings")

    @listing
    def questions(self, *, subject: str | None = None) -> Pages[p.Question]:
        return Pages("questions", subject=subject)

    @verb
    def answer(self, id: str, right: bool, *, whole_topic: bool = False) -> Steps[None]:
        """Keep what a question asks about, or drop it. `whole_topic` also opts in."""
        body = {"right": right, "whole_topic": whole_topic}
        return send("POST", f"questions/{segment(id)}/answer", body, repeatable=False)

    @listing
    def conflicts(self, *, subject: str | None = None) -> Pages[p.Conflict]:
        return Pages("conflicts", subject=subject)

    @verb
    def settle(self, id: str, *, keep: str | None) -> Steps[None]:
        """`keep` is the memory that is right, or None for both."""
        return send("POST", f"conflicts/{segment(id)}/settle", {"keep": keep}, repeatable=False)

    @listing
    def notices(
        self, *, since: datetime | str | None = None, subject: str | None = None
    ) -> Pages[p.Notice]:
        """What was lately saved, newest first."""
        return Pages("notices", subject=subject, since=since and str(since))

    # On a client from `as_person`

    @verb
    def overview(self) -> Steps[p.Overview]:
        return send("GET", "me")

    @verb
    def set_language(self, language: str) -> Steps[None]:
        """For their page, emails and consent wording."""
        return send("POST", "me/language", {"language": language})

    @listing
    def search(self, words: str) -> Pages[p.Hit]:
        """By words and by meaning, in every status. Give a model only what recall returns."""
        return Pages("me/memories", q=words)

    @verb
    def add(self, content: str, *, kind: t.Kind = "fact") -> Steps[t.Written]:
        """Add a memory in the person's own words."""
        return send("POST", "me/memories", {"content": content, "kind": kind})

    @verb
    def details(self, id: str) -> Steps[p.Details]:
        return send("GET", f"me/memories/{segment(id)}")

    @verb
    def restore(self, id: str, number: int, *, version: int) -> Steps[t.Written]:
        """Make the text of version `number` current. `version` is the one that you last saw."""
        path = f"me/memories/{segment(id)}/restore"
        return send("POST", path, {"number": number}, version=version)

    @verb
    def reinstate(self, id: str) -> Steps[t.Memory]:
        """Bring back a memory that was wrongly replaced."""
        return send("POST", f"me/memories/{segment(id)}/reinstate")

    @verb
    def confirm(self, id: str) -> Steps[t.Memory]:
        """Say that a stale memory still holds."""
        return send("POST", f"me/memories/{segment(id)}/confirm")

    @listing
    def notes(self) -> Pages[p.Line]:
        """The shared notes that are about the person alone."""
        return Pages("me/notes")

    @listing
    def deletions(self) -> Pages[p.Deletion]:
        """What agents have deleted, newest first."""
        return Pages("me/deletions")

    @verb
    def preview_deletion(
        self, *, memory: str | None = None, thread: str | None = None, topic: str | None = None
    ) -> Steps[p.DeletionPreview]:
        """What would go with one of these. A `topic` is one to opt out of."""
        query = {"memory": memory, "thread": thread, "topic": topic}
        return send("GET", "me/deletions/preview", query=query)

    @verb
    def lift_blocks(self) -> Steps[None]:
        return send("DELETE", "me/blocks")

    @verb
    def forget_everything(self, *, stop_learning: bool = False) -> Steps[int]:
        """Delete all their memories and conversations, and return how many memories went."""
        query = {"stop_learning": stop_learning}
        return field_of("deleted", send("DELETE", "me/everything", query=query))

    @listing
    def assistants(self) -> Pages[p.Assistant]:
        return Pages("me/assistants")

    @verb
    def connect_assistant(self, name: str, *, asks_person: bool = False) -> Steps[p.Connection]:
        body = {"name": name, "asks_person": asks_person}
        return send("POST", "me/assistants", body, repeatable=False)

    @verb
    def disconnect_assistant(self, id: str) -> Steps[None]:
        return send("DELETE", f"me/assistants/{segment(id)}")

    @verb
    def copy_data(self) -> Steps[t.Export]:
        """Start a copy of their data. Follow it with `get_export`."""
        return send("POST", "me/copy")

    @listing
    def privacy_requests(self) -> Pages[p.PrivacyRequest]:
        return Pages("me/requests")

    @verb
    def make_privacy_request(
        self, right: str, *, details: str | None = None, email: str | None = None
    ) -> Steps[p.PrivacyRequest]:
        return send("POST", "me/requests", {"right": right, "details": details, "email": email})

    @verb
    def preview_erasure(self) -> Steps[p.ErasurePreview]:
        return send("GET", "me/erasure")

    @verb
    def erase_person(
        self, *, email: str | None = None, objected: bool = False, forgo_copy: bool = False
    ) -> Steps[p.PrivacyRequest]:
        """This cannot be undone. Send them to `status_url` for the receipt."""
        body = {"email": email, "objected": objected, "forgo_copy": forgo_copy}
        return send("POST", "me/erasure", body, repeatable=False)

    @listing
    def imports(self) -> Pages[p.Import]:
        return Pages("me/imports")

    @verb
    def upload_import(
        self,
        memories: str | Mapping[str, bytes],
        *,
        dates: Literal["dmy", "mdy"] | None = None,
        encoding: str | None = None,
    ) -> Steps[p.Import]:
        """Upload pasted text, or files by name. Nothing goes in until the import is started."""
        body: dict[str, object] = {"dates": dates, "encoding": encoding}
        if isinstance(memories, str):
            body["text"] = memories
        else:
            body["files"] = [
                {"name": name, "base64": base64.b64encode(data).decode()}
                for name, data in memories.items()
            ]
        return send("POST", "me/imports", body)

    @verb
    def get_import(self, id: str) -> Steps[p.Import]:
        return send("GET", f"me/imports/{segment(id)}")

    @listing
    def import_rows(self, id: str, *, result: str | None = None) -> Pages[p.ImportRow]:
        return Pages(f"me/imports/{segment(id)}/rows", result=result)

    @verb
    def change_import(
        self,
        id: str,
        action: Literal["start", "discard", "undo", "leave_out", "put_back"],
        *,
        number: int | None = None,
        reviewed: bool = False,
    ) -> Steps[None]:
        """`number` is the row to leave out or put back."""
        body = {"action": action, "number": number, "reviewed": reviewed}
        return send("POST", f"me/imports/{segment(id)}", body)


def _control(id: str, **changes: object) -> Steps[t.Memory]:
    return send("PATCH", f"memories/{segment(id)}/controls", changes)
