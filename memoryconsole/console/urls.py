from allauth.account import views as account
from django.urls import include, path

from memoryconsole.console.views import browse, change, choices, conversations, entrance

urlpatterns = [
    path("", entrance.home, name="home"),
    path("link/<str:token>", entrance.link, name="link"),
    path("logo/<uuid:tenant_id>", entrance.logo, name="logo"),
    path("account/sign-in", account.login, name="account_login"),
    path("account/sign-out", entrance.sign_out, name="account_logout"),
    path("account/inactive", account.account_inactive, name="account_inactive"),
    path("account/password", account.password_change, name="account_change_password"),
    path("account/password/set", account.password_set, name="account_set_password"),
    path("me", browse.memories, name="memories"),
    path("me/add", change.add, name="add"),
    path("me/act", change.act, name="act"),
    path("me/delete", change.delete, name="delete"),
    path("me/memories/<uuid:id>", browse.memory, name="memory"),
    path("me/memories/<uuid:id>/correct", change.correct_memory, name="correct"),
    path("me/memories/<uuid:id>/restore", change.restore, name="restore"),
    path("me/memories/<uuid:id>/expiry", change.expiry, name="expiry"),
    path("me/activity", browse.activity, name="activity"),
    path("me/conversations", conversations.conversations, name="conversations"),
    path("me/conversations/<uuid:id>", conversations.conversation, name="conversation"),
    path("me/conversations/<uuid:id>/delete", conversations.delete, name="delete_conversation"),
    path("me/settings", choices.settings, name="settings"),
    path("me/settings/blocks", choices.lift_blocks, name="lift_blocks"),
    path("me/delete-all", choices.delete_all, name="delete_all"),
    path("me/questions/<uuid:id>", change.answer, name="answer"),
    path("me/topics/<str:topic>", choices.topic, name="topic"),
    path("", include("memoryconsole.console.desk.urls")),
]
