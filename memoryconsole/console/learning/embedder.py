from django.http import HttpResponse
from django.shortcuts import render

from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.reembedding.models import Progress
from memoryconsole.search import embedder


@reviewer_page.get
def page(request: Request) -> HttpResponse:
    context = {
        "label": embedder.label(),
        "provider": embedder.provider(),
        "missing": not embedder.name(),
        "progress": Progress.objects.first(),
    }
    return render(request, "learning/embedder.html", context)
