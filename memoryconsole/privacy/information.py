"""What Article 15 says a person must be told, besides the data itself."""

from typing import Any

from django.utils.translation import gettext as _

from memoryconsole.privacy import recipients
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.tenants.models import LegalBasis, Subject, Tenant


def _basis(code: str) -> str:
    return str(LegalBasis(code).label) if code else ""


def about(tenant: Tenant, subject: Subject) -> dict[str, Any]:
    """Return the information for an export. What the tenant has not filled in is left empty."""
    own = PrivacySettings.current()
    agents = [
        {
            "name": each.agent.name,
            "purposes": each.agent.purposes or own.purposes,
            "legal_basis": _basis(each.agent.legal_basis or own.legal_basis),
            "location": each.agent.location or own.location,
            "model_provider": each.agent.provider,
            "first": each.first,
            "last": each.last,
        }
        for each in recipients.agents_of(subject.all_ids)
    ]
    providers = {str(each["model_provider"]) for each in agents}
    providers |= recipients.own_providers(subject)
    return {
        "controller": own.controller or tenant.name,
        "contact": own.contact,
        "purposes": own.purposes,
        "legal_basis": _basis(own.legal_basis),
        "location": own.location,
        "safeguards": own.safeguards,
        "authority": own.authority,
        "agents": agents,
        "model_providers": sorted(providers - {""}),
        "other_recipients": own.recipients,
        "categories": [
            _("Who you are: your id, and any name, email address and login."),
            _("Memories: facts, preferences and events, with their versions and sources."),
            _("Conversations with assistants, and summaries of them."),
            _("Search terms and vectors, computed from memories and conversations."),
            _("Questions that staff use to test what is recalled about you, if there are any."),
            _("Your choices and requests, and records of when your data was used."),
        ],
        "sources": _(
            "Each memory names its source: you, an assistant, a system of record, or something "
            "that an assistant read or guessed."
        ),
        "retention": retention(own),
        "rights": _(
            "You may have your data corrected or erased, have its use restricted, object to its "
            "use, and take it elsewhere. You may complain to us, and to a supervisory authority."
        ),
        "automated_decisions": _(
            "This system makes no decisions about you. It builds a profile from what is "
            "remembered, and gives an assistant the memories that best match a question. That can "
            "change what the assistant says and does."
        ),
    }


def retention(own: PrivacySettings) -> list[str]:
    limited = [
        (own.grace_days, _("A memory is deleted %(days)d days after it expires.")),
        (own.disuse_days, _("A memory expires when it has not been used for %(days)d days.")),
        (own.revision_days, _("Replaced text is deleted after %(days)d days.")),
        (own.thread_days, _("A conversation is deleted %(days)d days after its last message.")),
        (own.recall_log_days, _("The record of each use is deleted after %(days)d days.")),
        (own.audit_days, _("Audit events are deleted after %(days)d days.")),
        (own.request_days, _("A request’s record is deleted %(days)d days after it closes.")),
        (own.backup_days, _("Backups are kept for %(days)d days.")),
    ]
    lines = [text % {"days": days} for days, text in limited if days is not None]
    return [*lines, _("All else is kept until it is deleted. A legal hold suspends these limits.")]
