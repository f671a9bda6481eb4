"""One request's whole record, as a ZIP for an auditor. docs/formats.md has the format."""

import io
import json
import uuid
import zipfile
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q
from django.template.loader import render_to_string

from memoryconsole.privacy import findings, notices, register, requests, timeline
from memoryconsole.privacy.models import Finding, Notice, PrivacySettings, Request
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Role

TYPE = "memoryconsole.case"
FORMAT = 1


def build(actor: Actor, request_id: uuid.UUID) -> io.BytesIO:
    actor.require_role(Role.PRIVACY_OFFICER)
    request = requests.get_request(actor, request_id)
    record, erasure = _record(request), timeline.erasure_of(request)
    files = {"case.html": render_to_string("export/case.html", record), "case.json": _json(record)}
    if erasure and erasure.receipt:
        files["receipt.json"] = _json(erasure.receipt)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    buffer.seek(0)
    return buffer


def _json(value: object) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)


def _record(request: Request) -> dict[str, Any]:
    given, erasure = getattr(request, "particulars", None), timeline.erasure_of(request)
    found = Finding.objects.filter(
        Q(export__request=request) | Q(erasure__in=[erasure] if erasure else [])
    )
    sent = Notice.objects.filter(step__request=request).select_related("step__note")
    changes = request.steps.filter(facts__changed__has_any_keys=["email", "email_on_file"])

    def readdressed(notice: Notice) -> bool:
        return bool(notice.tried_at and changes.filter(created_at__gt=notice.tried_at).exists())

    return {
        "type": TYPE,
        "format": FORMAT,
        "request": register.row(request, PrivacySettings.current()),
        "requester": given and {"name": given.name, "email": given.email, "wrote": given.details},
        "timeline": [
            {
                "at": step.created_at,
                "step": step.type,
                "label": step.get_type_display(),
                "by": step.member and step.member.label,
                "details": timeline.describe(step),
                "text": step.text,
            }
            for step in request.steps.select_related("member__user", "note")
        ],
        "mentions": [
            {
                "place": findings.PLACES.get(each.store),
                "decision": each.decision or "waiting",
                "at": each.decided_at,
                "by": each.decided_by and each.decided_by.label,
            }
            for each in found.select_related("decided_by__user").order_by("decided_at")
        ],
        "notices": [
            {
                "step": each.step.type,
                "to": "an earlier address" if readdressed(each) else "the last address",
                "state": each.state,
                "cause": each.cause,
                "at": each.tried_at,
                "text": notices.as_sent(each),
            }
            for each in sent.order_by("step__created_at")
        ],
        "recipients": list(request.recipients.values("name", "told_at")),
    }
