"""The forms that people and requesters fill in."""

from django import forms
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.privacy.models import Request


class AskForm(forms.Form):
    right = fields.radios(
        _("What do you want?"),
        [
            (Request.Right.RECTIFICATION, _("Correct something that I cannot correct myself")),
            (Request.Right.RESTRICTION, _("Keep my data, but stop using it for now")),
            (Request.Right.OBJECTION, _("Object to my data being used")),
            (Request.Right.PORTABILITY, _("Help me move my data somewhere else")),
            (Request.Right.COMPLAINT, _("Complain about how my data is handled")),
        ],
    )
    details = fields.Prose(_("Tell us more"), required=False)
    email = fields.email(_("Email for updates"), required=False)


class PublicForm(forms.Form):
    right = fields.radios(
        _("What do you want?"),
        [
            (Request.Right.ACCESS, _("Send me a copy of what you hold about me")),
            (Request.Right.ERASURE, _("Erase what you hold about me")),
            *AskForm.base_fields["right"].choices,  # type: ignore[attr-defined]
        ],
    )
    name = fields.text(_("Your name"))
    email = fields.email(_("Your email"), _("We send a link here, to confirm that it is yours."))
    details = fields.Prose(
        _("Tell us more"),
        _("Such as other names or addresses that we may know you by."),
        required=False,
    )


class ReplyForm(forms.Form):
    text = fields.Prose(
        _("Your answer"), _("Do not include passwords or the numbers of documents.")
    )


class ComplaintForm(forms.Form):
    text = fields.Prose(_("Your complaint"))
    email = fields.email(_("Email for updates"), required=False)


class EraseMeForm(forms.Form):
    email = fields.email(
        _("Email for the receipt"), _("It is erased too, as the receipt is sent."), required=False
    )
    objected = fields.checkbox(_("Never remember me again, even if I come back"))
    forgo_copy = forms.BooleanField(label=_("I no longer want the copy that I asked for"))
    sure = forms.BooleanField(label=_("I understand that this cannot be undone"))
