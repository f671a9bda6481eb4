from itertools import zip_longest
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.pages import posted, render_form
from memoryconsole.console.sending import kept
from memoryconsole.learning import passes, playground
from memoryconsole.memories import queries, visibility
from memoryconsole.tenants.actors import Actor
from memoryconsole.threads.models import Message

SHOWN = 20


class SayForm(forms.Form):
    text = fields.text(
        _("Say something as the test subject"),
        max_length=2000,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "dir": "auto"}),
    )


def _say(agent: Actor, text: str) -> dict[str, Any]:
    """Take a turn, and return what the next page shows of it."""
    sides, runs = playground.say(agent, text)
    return {
        "message": sides[0].messages[-1].id,
        "passes": [run.id for run in runs],
        "failures": [run.get_failure_display() for run in runs if run.failure],
        "sides": [
            {
                "failure": side.failure,
                "tokens": built.total,
                "sent": built.messages,
                "recalled": {
                    str(each.id): each.content
                    for each in (built.recalled.found if built.recalled else ())
                },
            }
            for side in sides
            if (built := side.context)
        ],
    }


def _is_current(actor: Actor, turn: dict[str, Any], said: list[Message]) -> bool:
    """Return whether the turn is in the open conversation, and all that it recalled remains."""
    recalled = turn["sides"][0]["recalled"]
    left = visibility.visible_to(actor).filter(id__in=list(recalled)).count()
    return left == len(recalled) and any(str(each.id) == turn["message"] for each in said)


@reviewer_page.form
def page(request: Request) -> HttpResponse:
    actor, agent = request.actor, playground.tester(request.actor)
    if "new" in request.POST or "forget" in request.POST:
        playground.start_over(agent, forget_all="forget" in request.POST)
        return redirect("playground")
    form = SayForm(posted(request))
    if form.is_valid():
        return kept.redirect(request, _say(agent, form.cleaned_data["text"]))
    sides, turn = playground.sides(agent), kept.read(request)
    if turn and not _is_current(actor, turn, sides[0].messages):
        turn = None
    runs = passes.visible_to(actor).filter(id__in=turn["passes"] if turn else [])
    memories = list(playground.remembered(agent)[:SHOWN])
    queries.record_read(actor, memories)
    context = {
        "model": passes.model_for(None),
        "turn": turn,
        "sides": zip_longest(sides, turn["sides"] if turn else []),
        "decisions": [each for run in runs for each in passes.inspect(actor, run.id)[1]],
        "memories": memories,
    }
    return render_form(request, "learning/playground.html", form, **context)
