"""The same pages serve a person and an admin. The actor decides what each may bring and see."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryconsole.console import reason_form
from memoryconsole.console.access import Request
from memoryconsole.console.imports.forms import (
    ActionForm,
    AdminForm,
    ColumnsForm,
    PersonForm,
    RowForm,
    ShowForm,
)
from memoryconsole.console.pages import done, field_errors, posted, render_form, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.imports import imports, undoing
from memoryconsole.imports.models import Import, Result, Row
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, Problem, StaleVersion, TooLarge, WrongState
from memoryconsole.memories import queries, visibility

ROWS_A_PAGE = 50
# The stylesheet's badge for each result.
TONES = {
    Result.STORED: "stored",
    Result.SUPERSEDED: "paused",
    Result.CONFLICT: "proposed",
    Result.PROPOSED: "proposed",
    Result.QUARANTINED: "proposed",
    Result.REJECTED: "quarantined",
    Result.INVALID: "quarantined",
}
ADDS_NOTHING = (Result.REJECTED, Result.SKIPPED, Result.INVALID)
REFUSALS = (Invalid, StaleVersion, TooLarge, WrongState)


def _routes(request: Request) -> dict[str, str]:
    if request.actor.person:
        return {"section": "my_imports", "detail": "my_import", "memory": "memory"}
    return {"section": "imports", "detail": "import", "memory": "trace"}


def index(request: Request) -> HttpResponse:
    actor, routes = request.actor, _routes(request)
    reason_form.before_upload(actor)
    form = (PersonForm if actor.person else AdminForm)(posted(request), request.FILES or None)
    if form.is_valid():
        with field_errors(form, Problem):
            upload = imports.upload_files(actor, form.sent_files, form.options)
            imports.hand_over(upload)
            return redirect(routes["detail"], upload.id)
    page = page_of(request, imports.visible_to(actor).select_related("member__user"))
    template = "imports/mine.html" if actor.person else "imports/index.html"
    return render_form(request, template, form, routes=routes, page=page, limits=limits)


def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    actor, upload = request.actor, imports.get_import(request.actor, id)
    asked, choosing = ShowForm.read(request.GET), request.POST.get("action") == "choose"
    if asked["edit"]:
        with reporting(request):
            return _edit(request, upload, imports.editable_row(upload, asked["edit"]))
        return redirect(request.path)
    if request.method == "POST" and not choosing:
        return _act(request, id)
    form = None
    if upload.columns and not upload.is_busy:
        form = ColumnsForm(posted(request), upload.columns)
        if form.is_valid():
            with field_errors(form, *REFUSALS):
                changed = imports.choose_columns(actor, id, **form.cleaned_data)
                return done(request, _changed_text(changed), request.path)
    elif choosing:
        messages.error(request, _("The columns cannot be chosen now."))
        return redirect(request.path)
    context: dict[str, Any] = {"upload": upload, "routes": _routes(request)}
    if upload.is_busy:
        return render(request, "imports/detail.html", context | {"done": imports.progress(upload)})

    show, counts = asked["show"], imports.counts(upload)
    page = page_of(request, imports.rows_of(upload, show), ROWS_A_PAGE)
    imports.record_read(actor, upload, page)
    ids = {each for row in page for each in (row.memory_id, row.rival_id)}
    memories = {each.id: each for each in visibility.visible_to(actor).filter(id__in=ids)}
    if not actor.person:
        queries.record_read(actor, memories.values())
    rows = [
        {
            "row": row,
            "tone": TONES.get(row.shown_result),
            "memory": memories.get(row.memory_id),
            "rival": memories.get(row.rival_id),
            "optional": bool(row.details) and row.result not in ADDS_NOTHING,
            # What there is to choose from, where the chosen columns give nothing to show.
            "cells": _cells(upload, row) if row.result == Result.INVALID else [],
        }
        for row in page
    ]
    context |= {
        "columns": form,
        "page": page,
        "rows": rows,
        "show": show,
        "counts": counts,
        "going_in": sum(n for result, n in counts.items() if result not in ADDS_NOTHING),
        "effect": undoing.effect(upload) if upload.state == Import.State.DONE else None,
    }
    return render(request, "imports/detail.html", context, status=400 if choosing else 200)


def _cells(upload: Import, row: Row) -> list[tuple[str, Any]]:
    names = [] if row.content else upload.columns.get("names", [])
    return [(name, row.cells[name]) for name in names if row.cells.get(name)]


def _changed_text(changed: bool) -> str:
    return _("The preview has been updated.") if changed else _("Nothing was changed.")


def _edit(request: Request, upload: Import, row: Row) -> HttpResponse:
    query = request.GET.copy()
    del query["edit"]
    back = f"{request.path}?{query.urlencode()}".rstrip("?") + f"#row-{row.number}"
    form = RowForm(posted(request), initial={"content": row.content, "day": row.day})
    if form.is_valid():
        with field_errors(form, *REFUSALS):
            changed = imports.edit_row(request.actor, upload.id, row.number, **form.cleaned_data)
            return done(request, _changed_text(changed), back)
    imports.record_read(request.actor, upload, [row])
    context = {"upload": upload, "row": row, "back": back, "routes": _routes(request)}
    return render_form(request, "imports/edit.html", form, **context)


def _act(request: Request, id: uuid.UUID) -> HttpResponse:
    actor, given = request.actor, ActionForm.read(request.POST)
    with reporting(request):
        match given["action"]:
            case "start":
                shown = {name: given[name] for name in ("reviewed", "version")}
                imports.hand_over(imports.start(actor, id, **shown))
            case "undo":
                imports.hand_over(imports.undo(actor, id))
            case "discard":
                imports.discard(actor, id)
                return done(
                    request, _("Discarded. Nothing was imported."), _routes(request)["section"]
                )
            case action:
                imports.leave_out(actor, id, given["number"], out=action == "leave_out")
                return redirect(f"{request.get_full_path()}#row-{given['number']}")
    return redirect(request.path)
