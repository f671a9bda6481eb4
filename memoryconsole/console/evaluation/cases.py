import uuid
from dataclasses import asdict

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console import reason_form
from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.evaluation import forms
from memoryconsole.console.pages import done, field_errors, posted, render_form, reporting
from memoryconsole.console.paging import page_of
from memoryconsole.console.sending import kept
from memoryconsole.evaluation import cases
from memoryconsole.evaluation.upload import upload
from memoryconsole.learning.passes import model_for
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, WrongState


@reviewer_page.get
def index(request: Request) -> HttpResponse:
    page = page_of(request, cases.visible_to(request.actor))
    cases.record_read(request.actor, page)
    return render(request, "evaluation/cases.html", {"page": page})


@reviewer_page.post
def add(request: Request) -> HttpResponse:
    """Add a memory to a case, from the recall debugger."""
    with reporting(request):
        values = forms.AddForm.read(request.POST)
        side = "should_return" if values.pop("expect") == "in" else "should_not_return"
        values[side] = [str(values.pop("memory"))]
        options = forms.take_options(values)
        case, made = cases.save_case(request.actor, cases.NewCase(**values), options=options)
        text = _("Saved as a new case.") if made else _("Added to its case.")
        return done(request, text, reverse("evaluation:debugger", query={"case": case.id}))
    return redirect("evaluation:cases")


@reviewer_page.form
def new(request: Request) -> HttpResponse:
    form = forms.CaseForm(posted(request))
    if form.is_valid():
        with field_errors(form, Invalid, WrongState):
            asked = cases.NewCase(**form.cleaned_data)
            case, _made = cases.save_case(request.actor, asked, replace_answer=False)
            return redirect("evaluation:case", case.id)
    return render_form(request, "evaluation/new.html", form, model=model_for(None))


@reviewer_page.form
def upload_file(request: Request) -> HttpResponse:
    reason_form.before_upload(request.actor)
    form = forms.UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with field_errors(form, Invalid, WrongState):
            data = form.cleaned_data["file"].read(limits.CASE_FILE_BYTES + 1)
            uploaded = upload(request.actor, data, form.cleaned_data["encoding"])
            return kept.redirect(request, asdict(uploaded))
    return render_form(
        request, "evaluation/upload.html", form, uploaded=kept.read(request), limits=limits
    )


@reviewer_page.form
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    case = cases.get_case(request.actor, id)
    form = forms.WordingForm(posted(request), initial={"answer": case.answer, "facts": case.facts})
    if not case.thread:
        del form.fields["facts"]
    elif not case.query:
        del form.fields["answer"]
    if form.is_valid():
        with field_errors(form, Invalid, WrongState):
            cases.reword(request.actor, id, **{"answer": "", **form.cleaned_data})
            return done(request, _("Saved."), "evaluation:case", id)
    found = cases.read_memories(request.actor, [*case.wanted, *case.unwanted])
    sides = [
        (_("Should come back"), [found[id] for id in case.wanted if id in found]),
        (_("Should not come back"), [found[id] for id in case.unwanted if id in found]),
    ]
    context = {"case": case, "sides": sides, "model": model_for(None)}
    return render_form(request, "evaluation/case.html", form, **context)


@reviewer_page.post
def remove(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("Removed from the case. The memory itself is unchanged.")):
        cases.remove_memory(request.actor, id, forms.RemoveForm.read(request.POST)["memory"])
    return redirect("evaluation:case", id)


@reviewer_page.post
def delete(request: Request, id: uuid.UUID) -> HttpResponse:
    cases.delete_case(request.actor, id)
    return done(request, _("The case has been deleted."), "evaluation:cases")
