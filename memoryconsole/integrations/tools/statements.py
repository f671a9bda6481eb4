"""`search_memory` and `manage_memory`."""

from typing import Any

from rest_framework import serializers

from memoryconsole.api import fields, outcomes
from memoryconsole.gate.vocabulary import Kind, Outcome
from memoryconsole.integrations.tools.calls import SOURCE, Answer, Call, Refusal, failure, removals
from memoryconsole.lib import limits
from memoryconsole.memories import guard, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Memory
from memoryconsole.memories.write import correct, remember
from memoryconsole.recall import context, recall
from memoryconsole.threads import queries

MOST_RESULTS = 50
TOKEN_BUDGET = 4000
MESSAGES = {
    Outcome.STORED: "Saved.",
    Outcome.SUPERSEDED: "Saved. It replaces an older memory.",
    Outcome.DUPLICATE: "That is already remembered.",
    Outcome.CONFLICT: (
        "Saved beside a memory that says otherwise, which was not replaced. "
        "The person will be asked which is right."
    ),
}


class Search(fields.Input):
    query = fields.Text(
        limits.QUERY_CHARS, allow_blank=True, help_text="What you want to know, in plain words."
    )
    limit = serializers.IntegerField(
        min_value=1, max_value=MOST_RESULTS, default=recall.DEFAULT_LIMIT
    )
    search = fields.Items(
        child=fields.Choice(list(recall.POOLS)),
        default=["memories"],
        allow_empty=False,
        help_text="Add `messages` to also search what was said in earlier conversations.",
    )


class Manage(fields.Input):
    action = fields.Choice(["create", "update", "delete"], default="create")
    content = fields.Text(
        limits.CONTENT_CHARS,
        required=False,
        help_text="To create or update: one short statement that makes sense on its own.",
    )
    kind = fields.Choice(
        Kind.values, default=Kind.FACT.value, help_text="To create. A procedure needs approval."
    )
    id = fields.Id(required=False, help_text="To update or delete: from search_memory.")
    version = serializers.IntegerField(
        required=False, help_text="The version that you saw, so that a newer one is not lost."
    )

    def to_internal_value(self, data: Any) -> Any:
        # Models that must fill every field put an empty string in those that they mean to omit.
        return super().to_internal_value({k: v for k, v in data.items() if v != ""})


def search(call: Call, asked: dict[str, Any]) -> Answer:
    shown_from = None
    if call.thread and "messages" in asked["search"]:
        own = queries.within_reach(call.actor, call.subject).filter(external_id=call.thread)
        shown_from = max([1, *own.values_list("cut_before", flat=True)])
    recalled = recall.recall(
        call.actor,
        subject=call.subject,
        scope_names=call.scope_names,
        thread=call.thread,
        token_budget=TOKEN_BUDGET,
        shown_from=shown_from,
        **asked,
    )
    lines = [context.block(context.entry(each, with_id=True) for each in recalled.shown)]
    if recalled.omitted:
        lines.append(f"{recalled.omitted} more matched, but did not fit.")
    return Answer("\n".join(filter(None, lines)) or "No memory matches.")


def manage(call: Call, asked: dict[str, Any]) -> Answer:
    action = asked["action"]
    needed = {"create": {"content"}, "update": {"content", "id"}, "delete": {"id"}}[action]
    if missing := needed - asked.keys():
        raise Refusal(f"To {action}, give {' and '.join(sorted(missing))}.")
    if action == "delete":
        call.once(lambda: _delete(call, asked))
        if guard.must_ask(call.actor):
            return Answer(guard.ASKED, data={"outcome": "proposed", "id": str(asked["id"])})
        return Answer("Deleted.", data={"outcome": "deleted", "id": str(asked["id"])})
    if action == "create" and "id" in asked:
        raise Refusal("A new memory takes no id. To change one, use the action `update`.")
    write = _create if action == "create" else _update
    written = call.once(lambda: write(call, asked))
    [result] = outcomes.render(call.actor, [written])
    written |= {"outcome": result["outcome"], "reasons": result["reasons"]}
    data = {"outcome": written["outcome"], "reasons": [r["code"] for r in written["reasons"]]}
    if memory := result["memory"]:
        data |= {"id": memory["id"], "version": memory["version"]}
    if told := failure(written):
        return Answer(told, is_error=True, data=data)
    named = f"Its id is {data['id']}, version {data['version']}."
    return Answer(" ".join([MESSAGES[written["outcome"]], *removals(written), named]), data=data)


def _create(call: Call, asked: dict[str, Any]) -> outcomes.Kept:
    candidate = call.candidate(content=asked["content"], kind=Kind(asked["kind"]))
    return outcomes.keep(remember.remember(call.actor, candidate))


def _update(call: Call, asked: dict[str, Any]) -> outcomes.Kept:
    memory = _get_memory(call, asked)
    if memory.path:
        raise Refusal("That is a document. Only the tool that wrote it can edit it.")
    edit = correct.Edit(content=asked["content"], source=SOURCE, thread=call.thread)
    version = asked.get("version", memory.version)
    return outcomes.keep(correct.correct(call.actor, memory.id, edit, expected_version=version))


def _delete(call: Call, asked: dict[str, Any]) -> int:
    memory = _get_memory(call, asked)
    return forget.forget(call.actor, [memory.id], expected_version=asked.get("version"))


def _get_memory(call: Call, asked: dict[str, Any]) -> Memory:
    """Return the memory with the model's id, if its search could reach it."""
    within = visibility.visible_to(call.actor).filter(scope__in=list(call.reach().addresses))
    if (memory := within.filter(id=asked["id"]).first()) is None:
        raise Refusal("No memory in use has that id. Search for it first.")
    return memory
