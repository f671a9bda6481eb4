"""What is learned, by what, and for which agents."""

import uuid
from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.console.access import Request, admin_page, reviewer_page
from memoryconsole.console.pages import SAVED, ask, done, posted
from memoryconsole.console.sending import stamps
from memoryconsole.learning import configure
from memoryconsole.llm import client
from memoryconsole.reembedding.models import Progress
from memoryconsole.search import embedder
from memoryconsole.tenants import keys
from memoryconsole.tenants.models import Agent, Learning
from memoryconsole.threads import summaries

SECTIONS = 12


class LearningForm(forms.ModelForm[Learning]):
    class Meta:
        model = Learning
        labels = {
            "extracts": _("Learn from conversations"),
            "consolidates": _("Merge, reflect and let slight episodes fade"),
            "uses_model": _("Allow the language model"),
        }
        fields = list(labels)


class SectionForm(forms.Form):
    key = forms.SlugField(required=False, max_length=32, widget=forms.HiddenInput)
    heading = fields.optional(_("Heading"), max_length=60)
    guidance = fields.optional(_("What belongs there"), max_length=300)

    def clean(self) -> None:
        row = self.cleaned_data
        if row.get("guidance") and not row.get("key") and row.get("heading") == "":
            self.add_error("heading", _("Give it a heading."))


class BaseSections(forms.BaseFormSet[SectionForm]):
    def clean(self) -> None:
        if any(self.errors):
            return
        headings = set()
        for form in self.forms:
            if heading := form.cleaned_data.get("heading", "").casefold():
                if heading in headings:
                    form.add_error("heading", _("Another section has this heading already."))
                headings.add(heading)
        if self.forms and not headings:
            raise forms.ValidationError(_("Keep at least one section."))


Sections = forms.formset_factory(
    SectionForm, BaseSections, extra=1, max_num=SECTIONS, validate_max=True
)


class ModeForm(forms.Form):
    mode = fields.radios(
        _("Memory"),
        [
            (Agent.Mode.ON, _("On: it learns and recalls")),
            (Agent.Mode.LEARN_ONLY, _("Learn only: it writes memory, and is given none")),
            (Agent.Mode.OFF, _("Off: no tools, no memory in its context, no background work")),
        ],
    )
    percent = forms.IntegerField(
        label=_("For what percentage of people?"),
        min_value=0,
        max_value=100,
        help_text=_("For the others it is off. Raising this only ever adds people."),
    )


def _template(rows: list[dict[str, Any]]) -> list[summaries.Section]:
    kept = [row for row in rows if row.get("heading")]
    # A usual section that was removed and is typed again is the same section.
    usual = {heading: key for key, heading in summaries.HEADINGS.items()}
    for row in (each for each in kept if not each["key"]):
        key = usual.get(row["heading"]) or slugify(row["heading"])[:32]
        taken = {each["key"] for each in kept}
        row["key"] = key if key and key not in taken else uuid.uuid4().hex[:8]
    return kept


@admin_page.form
def settings(request: Request) -> HttpResponse:
    learning = Learning.current()
    sections = Sections(posted(request), initial=summaries.template(learning))
    form = LearningForm(posted(request), instance=learning)
    stamps.shows(request, form, summaries.template(learning))
    if form.is_valid() and sections.is_valid():
        template = _template([each.cleaned_data for each in sections])
        configure.save_learning(request.actor, summary_template=template, **form.cleaned_data)
        return done(request, SAVED, "learning_settings")
    agents = keys.agents()
    context = {"form": form, "sections": sections, "model": client.configured(), "agents": agents}
    return render(request, "learning/settings.html", context, status=400 if form.is_bound else 200)


@admin_page.form
def agent(request: Request, id: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Agent.objects.all(), id=id)
    form = ModeForm(posted(request), initial={"mode": found.mode, "percent": found.percent})
    stamps.shows(request, form)
    act = partial(configure.set_agent_mode, request.actor, found)
    back = reverse("learning_settings")
    return ask(request, form, act, title=found.name, button=_("Save"), back=back)


@reviewer_page.get
def embedder_page(request: Request) -> HttpResponse:
    context = {
        "label": embedder.label(),
        "provider": embedder.provider(),
        "missing": not embedder.name(),
        "progress": Progress.objects.first(),
    }
    return render(request, "learning/embedder.html", context)
