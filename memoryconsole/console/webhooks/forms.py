from django import forms
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.forms import Checked
from memoryconsole.lib import limits
from memoryconsole.webhooks.models import Delivery, Topic

TOPICS = {
    Topic.HELD.value: _("Held writes: something waits for a decision"),
    Topic.DECISIONS.value: _("Decisions: it was released or turned down"),
    Topic.CORRECTIONS.value: _("Corrections: a memory was changed, replaced or paused"),
    Topic.DELETIONS.value: _("Deletions: memories or messages are gone"),
    Topic.ERASURES.value: _("Erasures: its answer goes on each erasure’s record"),
    Topic.REQUESTS.value: _("Privacy requests, restrictions, objections and switches"),
}


class EndpointForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=limits.NAME_CHARS,
        help_text=_("The system that keeps the copy. Privacy officers see it on erasures."),
    )
    url = forms.CharField(
        label=_("URL"),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.URLInput({"placeholder": "https://"}),
        help_text=_("A public https: address, unless the operator has allowed another."),
    )
    topics = forms.MultipleChoiceField(
        label=_("Tell it of"),
        choices=TOPICS,
        initial=list(TOPICS),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one.")},
    )


class LogForm(Checked):
    state = forms.ChoiceField(choices=Delivery.State, required=False)
