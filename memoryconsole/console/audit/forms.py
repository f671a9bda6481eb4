import uuid
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from memoryconsole.audit import trail
from memoryconsole.console import fields
from memoryconsole.console.audit.names import actor_names
from memoryconsole.tenants import keys, scopes
from memoryconsole.tenants.actors import Actor, ActorType
from memoryconsole.tenants.models import Member, Subject

EVERY = {
    ActorType.MEMBER: _("Any member of staff"),
    ActorType.AGENT: _("Any agent"),
    ActorType.PERSON: _("The person themselves"),
    ActorType.SYSTEM: _("The system"),
}


def _actions() -> list[Any]:
    groups = [
        (name, [(name, f"{name}.*"), *((each.value, each.label) for each in actions)])
        for name, actions in trail.families().items()
    ]
    return [("", _("Anything")), *groups]


class SearchForm(forms.Form):
    """A search of the trail. It is posted, and leads to an address with internal ids only."""

    action = forms.ChoiceField(label=_("What"), required=False, choices=_actions)
    actor = forms.CharField(label=_("Who"), required=False, widget=forms.Select)
    person = fields.optional(_("About this person"), _("Their id, or internal id."), strip=False)
    object = forms.UUIDField(
        label=_("Object"), required=False, help_text=_("The id of a memory, say.")
    )
    outcome = forms.SlugField(
        label=_("Outcome"), required=False, max_length=32, help_text=_("Such as quarantined.")
    )
    since = fields.moment(_("From"), required=False)
    until = fields.moment(_("Until"), required=False)

    def __init__(self, data: Any = None, *, actor: Actor, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        self.searcher = actor
        staff = Member.objects.filter(~Q(roles=[]), tenant=actor.tenant).select_related("user")
        named = actor_names(keys.agents_keys(), staff.order_by("user__email"))
        choices = {
            str(id): name for id, name in [("", _("Anyone")), *EVERY.items(), *named.items()]
        }
        # A row of the trail can lead to someone who is on no list, such as a former member.
        if (chosen := (data or self.initial).get("actor", "")) not in choices and _as_id(chosen):
            choices[chosen] = chosen[:8]
        self.actors = self.fields["actor"].widget.choices = list(choices.items())

    def clean_actor(self) -> str:
        if (chosen := str(self.cleaned_data["actor"])) not in dict(self.actors):
            raise forms.ValidationError(_("Choose someone from the list."))
        return chosen

    def clean_person(self) -> uuid.UUID | None:
        if not (given := self.cleaned_data["person"]):
            return None
        named = Subject.objects.filter(external_id=scopes.subject_for(self.searcher, given))
        if not (found := named.values_list("id", flat=True).first() or _as_id(given.strip())):
            raise forms.ValidationError(
                _("There is no person with this id. After an erasure, use their internal id.")
            )
        return found

    def address(self) -> dict[str, str]:
        """Return the search as a query. Times keep their offset, so a link can be shared."""
        return {name: str(value) for name, value in self.cleaned_data.items() if value}

    def search(self) -> trail.Search:
        data = self.cleaned_data
        return trail.Search(
            action=data["action"],
            outcome=data["outcome"],
            actor_type=data["actor"] if data["actor"] in EVERY else "",
            actor_id=_as_id(data["actor"]),
            subject_id=data["person"],
            object_id=data["object"],
            since=data["since"],
            until=data["until"],
        )


def _as_id(text: str) -> uuid.UUID | None:
    try:
        return uuid.UUID(text)
    except ValueError:
        return None
