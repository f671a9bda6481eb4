from django.urls import path, register_converter
from django.urls.converters import StringConverter

from memoryconsole.api.views import (
    audit,
    context,
    documents,
    erasures,
    exports,
    governance,
    memories,
    person,
    recall,
    requests,
    subjects,
    tenant,
    threads,
)


class AnyText(StringConverter):
    """A caller's own id, which may hold slashes or line breaks."""

    regex = r"[\s\S]+"


register_converter(AnyText, "text")

urlpatterns = [
    path("memories", memories.Memories.as_view()),
    path("memories/batch", memories.Batch.as_view()),
    path("memories/<uuid:id>", memories.OneMemory.as_view()),
    path("memories/<uuid:id>/revisions", memories.Revisions.as_view()),
    path("memories/<uuid:id>/sayings", memories.Sayings.as_view()),
    path("memories/<uuid:id>/controls", memories.Controls.as_view()),
    path("memories/<uuid:id>/revisions/<int:version>/evidence", governance.Evidence.as_view()),
    path("documents", documents.Documents.as_view()),
    path("documents/renewals", documents.Renewals.as_view()),
    path("dry-runs", governance.DryRun.as_view()),
    path("recall", recall.Recall.as_view()),
    path("recalls/<uuid:id>", recall.LoggedRecall.as_view()),
    path("profile", context.Profile.as_view()),
    path("threads", threads.Threads.as_view()),
    path("threads/<text:thread>/messages", threads.Messages.as_view()),
    path("threads/<text:thread>/pop", threads.Pop.as_view()),
    path("threads/<text:thread>/state", threads.State.as_view()),
    path("threads/<text:thread>/context", context.Context.as_view()),
    path("threads/<text:thread>/close", threads.Close.as_view()),
    path("threads/<text:thread>/forks", threads.Forks.as_view()),
    path("threads/<text:thread>/handoffs", threads.Handoffs.as_view()),
    path("subjects/<text:subject>", subjects.OneSubject.as_view()),
    path("switches", subjects.Switches.as_view()),
    path("console-links", subjects.ConsoleLinks.as_view()),
    path("consents", person.Consents.as_view()),
    path("questions", person.Questions.as_view()),
    path("questions/<uuid:id>/answer", person.Answer.as_view()),
    path("conflicts", person.Conflicts.as_view()),
    path("conflicts/<uuid:id>/settle", person.Settlement.as_view()),
    path("notices", person.Notices.as_view()),
    path("scope-closures", erasures.Closures.as_view()),
    path("erasures", erasures.Erasures.as_view()),
    path("erasures/previews", erasures.Previews.as_view()),
    path("erasures/<uuid:id>", erasures.OneErasure.as_view()),
    path("exports", exports.Exports.as_view()),
    path("exports/<uuid:id>", exports.OneExport.as_view()),
    path("exports/<uuid:id>/download", exports.Download.as_view()),
    path("exports/<uuid:id>/shares", exports.Shares.as_view()),
    path("requests", requests.Requests.as_view()),
    path("requests/<uuid:id>", requests.OneRequest.as_view()),
    path("actions", governance.Actions.as_view()),
    path("systems", governance.Systems.as_view()),
    path("policy", governance.Policy.as_view()),
    path("agent", context.Mode.as_view()),
    path("status", tenant.Status.as_view()),
    path("audit", audit.Events.as_view()),
    path("audit/export", audit.Export.as_view()),
]
