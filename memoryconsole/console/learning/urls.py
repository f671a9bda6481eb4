from django.urls import path

from memoryconsole.console.learning import passes, playground, settings, threads

urlpatterns = [
    path("staff/learning", passes.index, name="learning"),
    path("staff/learning/passes/<uuid:id>", passes.detail, name="pass"),
    path("staff/learning/decisions/<uuid:id>/undo", passes.undo, name="undo"),
    path("staff/learning/threads", threads.index, name="threads"),
    path("staff/learning/threads/<uuid:id>", threads.detail, name="thread"),
    path("staff/learning/playground", playground.page, name="playground"),
    path("staff/learning/embedder", settings.embedder_page, name="embedder"),
    path("staff/learning/settings", settings.settings, name="learning_settings"),
    path("staff/learning/agents/<uuid:id>", settings.agent, name="agent_mode"),
]
