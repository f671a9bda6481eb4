"""The privacy desk: closing a scope."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memoryconsole.console.access import Request
from memoryconsole.console.paging import page_of
from memoryconsole.console.privacy.forms import SearchForm
from memoryconsole.console.privacy.settings import settings_page
from memoryconsole.console.sending import kept, stamps
from memoryconsole.memories import closures
from memoryconsole.privacy import retention
from memoryconsole.privacy.models import PrivacySettings


@settings_page.form
@kept.searches(unless="act")
def close(request: Request) -> HttpResponse:
    """List the scopes, preview the closing of one, and close or reopen it."""
    names, typed = closures.names(request.actor), SearchForm(request.asked).text()
    name, act = request.asked.get("name", ""), request.POST.get("act")
    if (chosen := names.filter(name=name).first() if name.isprintable() else None) is None:
        if name:
            messages.error(request, _("There is no scope of that name. Nothing was closed."))
        page = page_of(request, names.filter(name__icontains=typed.strip()))
        return render(request, "privacy/scopes.html", {"page": page, "q": typed})
    memories = closures.expiring(closures.covered(request.actor, name))
    counts = {
        "shared": memories.filter(scope__subject=None).count(),
        "personal": memories.exclude(scope__subject=None).count(),
        "protected": memories.filter(scope__subject__in=retention.protected()).count(),
    }
    try:
        stamps.shows(request, counts, bool(chosen["closed"]))
    except stamps.Outdated:
        messages.warning(request, _("The scope has changed since you looked. Check it again."))
        return kept.redirect(request, [("name", name)])
    if act == "reopen":
        closures.reopen(request.actor, name)
        messages.success(request, _("It takes writes again. What had expired stays so."))
    elif act:
        count = closures.close(request.actor, name)
        text = ngettext("Closed. %d memory expired.", "Closed. %d memories expired.", count)
        messages.success(request, text % count)
    else:
        context = {"scope": chosen, "days": PrivacySettings.current().grace_days, **counts}
        return render(request, "privacy/close_scope.html", context)
    return redirect("privacy_close_scope")
