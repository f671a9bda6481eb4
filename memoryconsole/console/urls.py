from django.urls import include, path

from memoryconsole.audit.export import TYPES
from memoryconsole.console import webhooks
from memoryconsole.console.access import admin_page, person_page
from memoryconsole.console.audit import views as audit
from memoryconsole.console.connect import views as connect
from memoryconsole.console.health import views as health
from memoryconsole.console.imports import views as imports
from memoryconsole.console.person import (
    assistants,
    browse,
    change,
    choices,
    conversations,
    entrance,
    rights,
)

WEBHOOK = "staff/webhooks/<uuid:id>"

urlpatterns = [
    path("", entrance.home, name="home"),
    path("link/<str:token>", entrance.link, name="link"),
    path("account/signed-out/<uuid:tenant_id>", entrance.signed_out, name="signed_out"),
    path("logo/<uuid:tenant_id>", entrance.logo, name="logo"),
    path("me", browse.memories, name="memories"),
    path("me/add", change.add, name="add"),
    path("me/act", change.act, name="act"),
    path("me/pause", change.pause, name="pause"),
    path("me/delete", change.delete, name="delete"),
    path("me/memories/<uuid:id>", browse.memory, name="memory"),
    path("me/memories/<uuid:id>/correct", change.correct_memory, name="correct"),
    path("me/memories/<uuid:id>/restore", change.restore, name="restore"),
    path("me/memories/<uuid:id>/expiry", change.expiry, name="expiry"),
    path("me/activity", browse.activity, name="activity"),
    path("me/activity/deleted", browse.deleted, name="deleted"),
    path("me/assistants", assistants.assistants, name="assistants"),
    path("me/assistants/<uuid:id>/disconnect", assistants.disconnect, name="disconnect"),
    path("me/conversations", conversations.conversations, name="conversations"),
    path("me/conversations/<uuid:id>", conversations.conversation, name="conversation"),
    path("me/conversations/<uuid:id>/delete", conversations.delete, name="delete_conversation"),
    path("me/settings", choices.settings, name="settings"),
    path("me/settings/blocks", choices.lift_blocks, name="lift_blocks"),
    path("me/delete-all", choices.delete_all, name="delete_all"),
    path("me/questions/<uuid:id>", change.answer, name="answer"),
    path("me/conflicts/<uuid:id>", change.choose, name="choose"),
    path("me/memories/<uuid:id>/reinstate", change.reinstate, name="reinstate"),
    path("me/topics/<str:topic>", choices.topic, name="topic"),
    path("me/data", rights.rights, name="rights"),
    path("me/data/copy", rights.make_copy, name="make_copy"),
    path("me/data/copy/<uuid:id>", rights.download, name="download"),
    path("me/data/ask", rights.ask, name="ask"),
    path("me/data/erase", rights.erase, name="erase"),
    path("me/data/deletion", rights.deletion, name="deletion"),
    path("me/imports", person_page.form(imports.index), name="my_imports"),
    path("me/imports/<uuid:id>", person_page.form(imports.detail), name="my_import"),
    path("staff/imports", admin_page.form(imports.index), name="imports"),
    path("staff/imports/<uuid:id>", admin_page.form(imports.detail), name="import"),
    path("staff/connect", connect.connect, name="connect"),
    path("staff/connect/keys/<uuid:id>", connect.arrival, name="arrival"),
    path("staff/connect/personal-keys", connect.allow_personal_keys, name="personal_keys"),
    path("staff/health", health.overview, name="health"),
    path("staff/health/<slug:code>", health.detail, name="health_figure"),
    path("staff/audit", audit.search, name="audit"),
    *(path(f"staff/audit/export.{t}", audit.download, {"type": t}, f"audit_{t}") for t in TYPES),
    path("staff/webhooks", webhooks.index, name="webhooks"),
    path("staff/webhooks/new", webhooks.add, name="new_webhook"),
    path(WEBHOOK, webhooks.detail, name="webhook"),
    path(f"{WEBHOOK}/edit", webhooks.edit, name="edit_webhook"),
    path(f"{WEBHOOK}/switch", webhooks.switch, name="switch_webhook"),
    path(f"{WEBHOOK}/rotate", webhooks.rotate, name="rotate_webhook"),
    path(f"{WEBHOOK}/remove", webhooks.remove, name="remove_webhook"),
    path(f"{WEBHOOK}/test", webhooks.send_test, name="test_webhook"),
    path(f"{WEBHOOK}/resend", webhooks.resend, name="resend_webhooks"),
    path(f"{WEBHOOK}/deliveries/<uuid:delivery_id>", webhooks.delivery, name="webhook_delivery"),
    path("", include("memoryconsole.console.signin.urls")),
    path("", include("memoryconsole.console.administration.urls")),
    path("", include("memoryconsole.console.learning.urls")),
    path("", include("memoryconsole.console.evaluation.urls")),
    path("", include("memoryconsole.console.privacy.urls")),
    path("", include("memoryconsole.console.reviews.urls")),
]
