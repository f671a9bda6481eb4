from django.urls import path
from django.views.decorators.http import require_safe

from memoryconsole.console.reviews import deciding, inbox, incidents, policy, procedures, trace
from memoryconsole.console.staff import agents, overview, search

urlpatterns = [
    path("staff", overview.overview, name="overview"),
    path("staff/search", search.search, name="search"),
    path("staff/inbox", require_safe(inbox.index), name="inbox"),
    path("staff/inbox/decide", deciding.decide, name="decide"),
    path("staff/inbox/undo", deciding.undo, name="undo"),
    path("staff/inbox/<uuid:id>", inbox.index, name="item"),
    path("staff/conflicts/<uuid:id>", deciding.settle, name="settle"),
    path("staff/alerts/<uuid:id>/dismiss", deciding.dismiss, name="dismiss"),
    path("staff/procedures", procedures.index, name="procedures"),
    path("staff/procedures/new", procedures.new, name="new_procedure"),
    path("staff/procedures/<uuid:id>", procedures.detail, name="procedure"),
    path("staff/procedures/<uuid:id>/propose", procedures.propose, name="propose"),
    path("staff/procedures/<uuid:id>/rollout", procedures.rollout, name="rollout"),
    path("staff/procedures/<uuid:id>/roll-back", procedures.roll_back, name="roll_back"),
    *(
        path(f"staff/versions/<uuid:id>/{action}", procedures.review, {"action": action}, action)
        for action in ("approve", "reject", "comment")
    ),
    path("staff/versions/<uuid:id>/evidence", procedures.record_tests, name="record_tests"),
    path("staff/actions", trace.action_list, name="actions"),
    path("staff/actions/<uuid:id>", trace.action, name="action"),
    path("staff/memories/<uuid:id>", trace.memory, name="trace"),
    path("staff/incidents", incidents.index, name="incidents"),
    path("staff/operations/<uuid:id>", incidents.operation, name="operation"),
    path("staff/policy", policy.policy, name="policy"),
    path("staff/policy/try", policy.try_text, name="dry_run"),
    path("staff/operations/<uuid:id>/publish", policy.publish, name="publish"),
    path("staff/rules/<uuid:id>/delete", policy.delete_rule, name="delete_rule"),
    path("staff/agents/<uuid:id>", agents.agent, name="agent_log"),
    path("staff/scopes", policy.scope_list, name="scopes"),
    path("staff/scopes/new", policy.scope, name="new_scope"),
    path("staff/scopes/<uuid:id>", policy.scope, name="scope"),
]
