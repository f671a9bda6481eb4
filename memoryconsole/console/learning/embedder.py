from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from memoryconsole.console.access import Request
from memoryconsole.console.reviews.common import reviewer_page
from memoryconsole.reembedding.models import Progress
from memoryconsole.search import embedder


@require_safe
@reviewer_page
def page(request: Request) -> HttpResponse:
    context = {
        "label": embedder.label(),
        "provider": embedder.provider(),
        "missing": not embedder.name(),
        "progress": Progress.objects.first(),
    }
    return render(request, "learning/embedder.html", context)
