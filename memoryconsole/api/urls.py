from django.urls import path, register_converter
from django.urls.converters import StringConverter

from memoryconsole.api.views import governance, memories, person, recall, subjects, tenant, threads


class AnyText(StringConverter):
    """A caller's own id, which may hold slashes or line breaks."""

    regex = r"[\s\S]+"


register_converter(AnyText, "text")

urlpatterns = [
    path("memories", memories.Memories.as_view()),
    path("memories/batch", memories.Batch.as_view()),
    path("memories/<uuid:id>", memories.OneMemory.as_view()),
    path("memories/<uuid:id>/revisions", memories.Revisions.as_view()),
    path("memories/<uuid:id>/controls", memories.Controls.as_view()),
    path("memories/<uuid:id>/revisions/<int:version>/evidence", governance.Evidence.as_view()),
    path("dry-runs", governance.DryRun.as_view()),
    path("recall", recall.Recall.as_view()),
    path("recalls/<uuid:id>", recall.LoggedRecall.as_view()),
    path("threads/<text:thread>/messages", threads.Messages.as_view()),
    path("subjects/<text:subject>", subjects.OneSubject.as_view()),
    path("switches", subjects.Switches.as_view()),
    path("console-links", subjects.ConsoleLinks.as_view()),
    path("consents", person.Consents.as_view()),
    path("questions", person.Questions.as_view()),
    path("questions/<uuid:id>/answer", person.Answer.as_view()),
    path("notices", person.Notices.as_view()),
    path("actions", governance.Actions.as_view()),
    path("systems", governance.Systems.as_view()),
    path("policy", governance.Policy.as_view()),
    path("status", tenant.Status.as_view()),
    path("audit", tenant.Audit.as_view()),
]
