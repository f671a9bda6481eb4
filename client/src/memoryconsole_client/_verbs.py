from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from memoryconsole_client import types as t
from memoryconsole_client._binding import listing, verb
from memoryconsole_client._errors import StaleVersion
from memoryconsole_client._limits import PAGE_ITEMS
from memoryconsole_client._person import PersonVerbs
from memoryconsole_client._steps import Pages, Steps, field_of, segment, send


class Verbs(PersonVerbs):
    def _run(self, steps: Steps[Any]) -> Any:
        return steps

    def _iterate(self, pages: Pages[Any]) -> Any:
        return pages

    # Memories

    @verb
    def remember(
        self, content: str, *, source: t.Source | str, **options: Unpack[t.RememberOptions]
    ) -> Steps[t.Written]:
        """Offer a memory to the gate. `outcome` says whether it is in use; a refusal raises."""
        return send("POST", "memories", {"content": content, "source": _source(source), **options})

    @verb
    def remember_many(self, items: Iterable[t.Candidate]) -> Steps[list[t.Written | t.NotWritten]]:
        """Up to 500, in order. A refused item has the outcome `rejected`, and does not raise."""
        batch = [{**each, "source": _source(each.get("source"))} for each in items]
        return field_of("results", send("POST", "memories/batch", {"items": batch}))

    @verb
    def recall(self, query: str = "", **options: Unpack[t.RecallOptions]) -> Steps[t.Recalled]:
        """What bears on the query. `context` is ready for a prompt."""
        return send("POST", "recall", {"query": query, **options})

    @verb
    def profile(
        self, *, subject: str | None = None, token_budget: int | None = None
    ) -> Steps[t.Profile]:
        """A short index of what is known about a person."""
        return send("GET", "profile", query={"subject": subject, "token_budget": token_budget})

    @listing
    def memories(
        self,
        *,
        status: str | None = None,
        kind: t.Kind | None = None,
        words: str | None = None,
        topic: str | None = None,
        agent: str | None = None,
        **address: Unpack[t.Address],
    ) -> Pages[t.Memory]:
        """Newest first, in every status. Give a model only what recall returns."""
        filters = {"status": status, "kind": kind, "q": words, "topic": topic, "agent": agent}
        return Pages("memories", **filters, **address)

    @verb
    def get(self, id: str) -> Steps[t.Memory]:
        return send("GET", f"memories/{segment(id)}")

    @verb
    def correct(
        self,
        id: str,
        content: str | None = None,
        *,
        version: int,
        source: t.Source | str | None = None,
        spare: Sequence[str] = (),
        **options: Unpack[t.Provenance],
    ) -> Steps[t.Written]:
        """Change the text, the metadata or both. `version` is the one that you last saw."""
        body = {"content": content, "source": _source(source), "spare": list(spare), **options}
        return send("PATCH", f"memories/{segment(id)}", body, version=version)

    @verb
    def forget(
        self,
        id: str,
        *,
        version: int | None = None,
        block: bool = False,
        messages: bool = False,
        spare: Sequence[str] = (),
    ) -> Steps[None]:
        """Delete a memory, all that was derived from it, and what says the same but for `spare`."""
        query = {"block": block, "messages": messages, "spare": ",".join(spare) or None}
        return send("DELETE", f"memories/{segment(id)}", query=query, version=version)

    @listing
    def history(self, id: str) -> Pages[t.Revision]:
        """A memory's revisions, oldest first."""
        return Pages(f"memories/{segment(id)}/revisions")

    # Threads

    @listing
    def threads(self, *, subject: str | None = None) -> Pages[t.Thread]:
        return Pages("threads", subject=subject)

    @verb
    def append(
        self,
        thread: str,
        messages: Iterable[Mapping[str, Any]],
        *,
        subject: str | None = None,
        incognito: bool | None = None,
        lifetime: int | None = None,
        untrusted: bool | None = None,
    ) -> Steps[t.Appended]:
        """Add up to 500 plain messages, or items of a model's API, together and in order."""
        flags = {"incognito": incognito, "untrusted": untrusted}
        body = {"subject": subject, "messages": list(messages), "lifetime": lifetime, **flags}
        return send("POST", _thread(thread, "messages"), body)

    @listing
    def messages(
        self, thread: str, *, subject: str | None = None, last: int | None = None
    ) -> Pages[t.Message]:
        """Oldest first."""
        return Pages(_thread(thread, "messages"), subject=subject, last=last, limit=PAGE_ITEMS)

    @verb
    def context(
        self,
        thread: str,
        messages: Iterable[Mapping[str, Any]] | None = None,
        *,
        subject: str | None = None,
        **options: Unpack[t.ContextOptions],
    ) -> Steps[t.Context]:
        """Append any `messages`, and return what to send to the model, within `token_budget`."""
        body = {"subject": subject, "messages": None if messages is None else list(messages)}
        return send("POST", _thread(thread, "context"), {**body, **options})

    @verb
    def pop(self, thread: str, *, subject: str | None = None) -> Steps[t.Message | None]:
        """Remove and return the last message."""
        # If the answer is lost, the repeat can name the message but no longer has it to give.
        seen: list[t.Message] = yield from api.messages(thread, subject=subject, last=1).all()
        popped = yield from send("POST", _thread(thread, "pop"), {"subject": subject})
        known: list[t.Message] = [popped["message"], *seen]
        message = next((each for each in known if each and each["id"] == popped["id"]), None)
        if popped["id"] and not message:
            raise StaleVersion("A message was removed, but the thread changed and it is not known.")
        return message

    @verb
    def clear(
        self,
        thread: str,
        *,
        subject: str | None = None,
        keep_learned: bool = False,
        block: bool = False,
        spare: Sequence[str] = (),
    ) -> Steps[int]:
        """Delete a thread, and return how many memories went with it."""
        query = {"subject": subject, "keep_learned": keep_learned, "block": block}
        query["spare"] = ",".join(spare) or None
        return field_of("deleted", send("DELETE", _thread(thread, "messages"), query=query))

    @verb
    def get_thread(self, thread: str, *, subject: str | None = None) -> Steps[t.Thread]:
        """Its state and size."""
        return send("GET", _thread(thread, "state"), query={"subject": subject})

    @verb
    def set_state(
        self, thread: str, state: Mapping[str, Any], *, version: int, subject: str | None = None
    ) -> Steps[t.State]:
        """The first `version` is 0."""
        body = {"subject": subject, "state": state}
        return send("PUT", _thread(thread, "state"), body, version=version)

    @verb
    def close_thread(
        self,
        thread: str,
        *,
        subject: str | None = None,
        outcome: str = "",
        decisions: Sequence[str] = (),
        open_questions: Sequence[str] = (),
        resolved: Sequence[str] = (),
    ) -> Steps[list[t.Written | t.NotWritten]]:
        """Offer what it came to to memory."""
        notes = {"outcome": outcome, "decisions": decisions, "open_questions": open_questions}
        body = {"subject": subject, "resolved": resolved, **notes}
        return field_of("results", send("POST", _thread(thread, "close"), body))

    # Documents

    @listing
    def documents(
        self, *, prefix: str | None = None, **address: Unpack[t.Address]
    ) -> Pages[t.Document]:
        """Those in use, in exactly this scope, by path."""
        return Pages("documents", prefix=prefix, **address)

    @verb
    def get_document(self, path: str, **address: Unpack[t.Address]) -> Steps[t.Document | None]:
        found = yield from Pages[t.Document]("documents", path=_path(path), **address).next()
        return found[0] if found else None

    @verb
    def put_document(
        self,
        path: str,
        content: str | Mapping[str, Any],
        *,
        source: t.Source | str,
        version: int | None = None,
        **options: Unpack[t.DocumentOptions],
    ) -> Steps[t.Written]:
        """Write text, or a JSON object. With `version=0` it must not exist yet."""
        given = {"content" if isinstance(content, str) else "value": content}
        body = {"path": path, "source": _source(source), **given, **options}
        return send("POST", "documents", body, version=version)

    @verb
    def forget_document(self, path: str, **address: Unpack[t.Address]) -> Steps[int]:
        """Returns how many memories went: 0 if there was none at that path."""
        query = {"path": _path(path), **address}
        return field_of("deleted", send("DELETE", "documents", query=query))

    # Tools for a model

    @verb
    def tools(self) -> Steps[t.Tools]:
        """Their definitions, and instructions for the system prompt."""
        return send("GET", "tools")

    @verb
    def call_tool(
        self, name: str, arguments: Mapping[str, Any], **options: Unpack[t.ToolOptions]
    ) -> Steps[t.ToolResult]:
        """Run a model's call. Only `arguments` may come from the model."""
        return send("POST", f"tools/{segment(name)}", {"arguments": arguments, **options})

    # For the host application

    @verb
    def console_link(
        self,
        *,
        subject: str,
        return_url: str | None = None,
        language: str | None = None,
        recall: str | None = None,
        embed: bool | None = None,
    ) -> Steps[str]:
        """A one-time sign-in to the person's page, or to the memories that one recall gave."""
        options = {"language": language, "recall": recall, "embed": embed}
        body = {"subject": subject, "return_url": return_url, **options}
        # The server does not keep a link's token, so it could only make a second one.
        return field_of("url", send("POST", "console-links", body, repeatable=False))

    @verb
    def end_console_links(self, *, subject: str) -> Steps[None]:
        """Sign the person out of their page, and void their unused links."""
        return send("DELETE", "console-links", query={"subject": subject})

    @verb
    def erase(self, **what: Unpack[t.ErasureOptions]) -> Steps[t.Erasure]:
        """Start erasing a subject, their thread, a memory or a source."""
        return send("POST", "erasures", what)

    @verb
    def get_erasure(self, id: str) -> Steps[t.Erasure]:
        return send("GET", f"erasures/{segment(id)}")

    @verb
    def export(self, *, subject: str) -> Steps[t.Export]:
        """Start building a ZIP of all of a person's data."""
        return send("POST", "exports", {"subject": subject})

    @verb
    def get_export(self, id: str) -> Steps[t.Export]:
        return send("GET", f"exports/{segment(id)}")

    @verb
    def download_export(self, id: str) -> Steps[bytes]:
        return send("GET", f"exports/{segment(id)}/download")

    @verb
    def request(
        self, method: str, path: str, /, body: Mapping[str, Any] | None = None, **query: Any
    ) -> Steps[Any]:
        """Any other route under /api/v1/. Once it has been sent, only a GET is retried."""
        method = method.upper()
        return send(method, path.lstrip("/"), body, query, repeatable=method == "GET")


api = Verbs()


def _source(source: t.Source | str | None) -> t.Source | None:
    return {"type": source} if isinstance(source, str) else source


def _thread(thread: str, route: str) -> str:
    return f"threads/{segment(thread)}/{route}"


def _path(path: str) -> str:
    # The server takes an empty filter for none, which would name every document.
    if not path:
        raise ValueError("A document's path cannot be empty.")
    return path
