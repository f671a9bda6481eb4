"""My memory: the switches, and deleting everything."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.forms import LanguageForm, SwitchForm
from memoryconsole.console.middleware import remember_language
from memoryconsole.console.pages import SAVED, done, is_local
from memoryconsole.console.person.change import as_shown, report_deleted
from memoryconsole.console.sending import stamps
from memoryconsole.gate.vocabulary import Topic
from memoryconsole.lib.counting import tally
from memoryconsole.lib.errors import NotFound
from memoryconsole.memories import audience, consent, queries, visibility
from memoryconsole.memories.delete import tombstones
from memoryconsole.tenants import subjects
from memoryconsole.threads import forget

COUNTED_UP_TO = 10_000


@person_page.form
def settings(request: PersonRequest) -> HttpResponse:
    if request.method == "POST":
        asked = SwitchForm.read(request.POST)
        subjects.set_switch(
            request.actor, "", asked["switch"], on=asked["on"], agent_name=asked["agent"]
        )
        return done(request, SAVED, "settings")
    offered = consent.offered()
    context = {
        "agents": audience.agents_of(request.person, own_names=True),
        "wording": consent.wording(request.actor.tenant),
        "topics": [each for each in Topic if each in offered or each in request.person.topics],
        "blocks": tombstones.count_blocks(request.person),
    }
    return render(request, "person/settings.html", context)


@person_page.form
def topic(request: PersonRequest, topic: str) -> HttpResponse:
    """Opt in to a sensitive topic, or out. Opting out deletes, so a GET shows what would go."""
    if topic not in Topic.values:
        raise NotFound
    ids = consent.going(request.person, topic)
    stamps.shows(request, ids)
    if request.method == "POST":
        given = request.POST.get("on") == "true"
        with as_shown(request):
            shown = consent.wording(request.actor.tenant)
        count = consent.set_consent(request.actor, "", Topic(topic), given=given, shown=shown)
        messages.success(request, SAVED)
        if count:
            report_deleted(request, count)
        return redirect("settings")
    going = list(visibility.visible_to(request.actor).filter(id__in=ids))
    queries.record_read(request.actor, going)
    return render(request, "person/topic.html", {"topic": Topic(topic), "going": going})


@person_page.post
def language(request: PersonRequest) -> HttpResponse:
    chosen = LanguageForm.read(request.POST)["language"]
    subjects.choose_language(request.actor, chosen)
    back = request.POST.get("next", "")
    return remember_language(redirect(back if is_local(back) else "memories"), chosen)


@person_page.post
def lift_blocks(request: PersonRequest) -> HttpResponse:
    tombstones.lift_blocks(request.actor, "")
    return done(request, _("These can be learned again if you bring them up."), "settings")


@person_page.form
def delete_all(request: PersonRequest) -> HttpResponse:
    if request.method == "POST":
        if request.POST.get("stop_learning"):
            subjects.set_switch(request.actor, "", "may_learn", on=False)
        report_deleted(request, forget.forget_everything(request.actor))
        return redirect("memories")
    context = {
        "memory_count": tally(visibility.visible_to(request.actor), COUNTED_UP_TO),
        "thread_count": request.person.threads.filter(visibility.LIVE_THREAD.q()).count(),
    }
    return render(request, "person/delete_all.html", context)
