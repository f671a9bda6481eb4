import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.evaluation import forms
from memoryconsole.console.pages import done, posted, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.sending import kept
from memoryconsole.evaluation import cases
from memoryconsole.evaluation.upload import upload
from memoryconsole.learning.passes import model_for
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, WrongState


@contextmanager
def _on(form: BaseForm) -> Iterator[None]:
    """Show a refusal beside the field that it is about."""
    try:
        yield
    except (Invalid, WrongState) as problem:
        form.add_error(problem.field if problem.field in form.fields else None, problem.detail)


def _valid(form: BaseForm) -> BaseForm:
    for name, errors in form.errors.items():
        raise Invalid(f"{name}: {errors[0]}")
    return form


@reviewer_page.get
def index(request: Request) -> HttpResponse:
    page = page_of(request, cases.visible_to(request.actor))
    cases.record_read(request.actor, page)
    return render(request, "evaluation/cases.html", {"page": page})


@reviewer_page.post
def add(request: Request) -> HttpResponse:
    """One click in the recall debugger."""
    with reporting(request):
        values = _valid(forms.AddForm(request.POST)).cleaned_data
        side = "should_return" if values.pop("expect") == "in" else "should_not_return"
        values[side] = [str(values.pop("memory"))]
        case, made = cases.save_case(request.actor, cases.NewCase(**values))
        return done(
            request,
            _("Saved as a new case.") if made else _("Added to its case."),
            f"{reverse('evaluation:debugger')}?case={case.id}",
        )
    return redirect("evaluation:cases")


@reviewer_page.form
def new(request: Request) -> HttpResponse:
    form = forms.CaseForm(posted(request))
    if form.is_valid():
        with _on(form):
            asked = cases.NewCase(**form.cleaned_data)
            case, _made = cases.save_case(request.actor, asked, replace_answer=False)
            return redirect("evaluation:case", case.id)
    context = {"form": form, "model": model_for(None)}
    return render(request, "evaluation/new.html", context, status=400 if form.errors else 200)


@reviewer_page.form
def upload_file(request: Request) -> HttpResponse:
    form = forms.UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with _on(form):
            data = form.cleaned_data["file"].read(limits.CASE_FILE_BYTES + 1)
            uploaded = upload(request.actor, data, form.cleaned_data["encoding"])
            return kept.redirect(request, asdict(uploaded))
    context = {"form": form, "uploaded": kept.read(request), "limits": limits}
    return render(request, "evaluation/upload.html", context, status=400 if form.errors else 200)


@reviewer_page.form
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    case = cases.get_case(request.actor, id)
    initial = {"answer": case.answer, "facts": "\n".join(case.facts)}
    form = forms.WordingForm(posted(request), initial=initial)
    if not case.thread:
        del form.fields["facts"]
    elif not case.query:
        del form.fields["answer"]
    if form.is_valid():
        with _on(form):
            cases.reword(request.actor, id, **{"answer": "", **form.cleaned_data})
            return done(request, _("Saved."), "evaluation:case", id)
    found = cases.read_memories(request.actor, [*case.wanted, *case.unwanted])
    context = {
        "case": case,
        "sides": [
            (label, [found[id] for id in ids if id in found])
            for label, ids in [
                (_("Should come back"), case.wanted),
                (_("Should not come back"), case.unwanted),
            ]
        ],
        "form": form,
        "model": model_for(None),
    }
    return render(request, "evaluation/case.html", context, status=400 if form.errors else 200)


@reviewer_page.post
def remove(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("Removed from the case. The memory itself is unchanged.")):
        memory_id = _valid(forms.RemoveForm(request.POST)).cleaned_data["memory"]
        cases.remove_memory(request.actor, id, memory_id)
    return redirect("evaluation:case", id)


@reviewer_page.post
def delete(request: Request, id: uuid.UUID) -> HttpResponse:
    cases.delete_case(request.actor, id)
    return done(request, _("The case has been deleted."), "evaluation:cases")
