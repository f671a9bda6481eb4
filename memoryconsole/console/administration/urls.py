from django.urls import path

from memoryconsole.console.access import admin_page
from memoryconsole.console.administration import (
    agents,
    joining,
    members,
    memories,
    organisation,
    reasons,
)
from memoryconsole.console.staff import people

urlpatterns = [
    path("setup/<str:token>", joining.set_up, name="first_run"),
    path("invitations/<str:token>", joining.invitation, name="invitation"),
    path("account/tenants", joining.switch, name="switch_tenant"),
    path("staff/members", members.index, name="members"),
    path("staff/members/invite", members.invite, name="invite"),
    path("staff/members/invitations/<uuid:id>/withdraw", members.withdraw, name="uninvite"),
    path("staff/members/<uuid:id>", members.detail, name="member"),
    path("staff/members/<uuid:id>/reset", members.reset, name="reset_member"),
    path("staff/members/<uuid:id>/remove", members.remove, name="remove_member"),
    path("staff/agents", agents.index, name="agents"),
    path("staff/agents/keys/new", agents.new_key, name="new_key"),
    path("staff/agents/keys/<uuid:id>/rotate", agents.rotate, name="rotate_key"),
    path("staff/agents/keys/<uuid:id>/revoke", agents.revoke, name="revoke_key"),
    path("staff/organisation", organisation.organisation, name="organisation"),
    path("staff/browse", memories.index, name="browse"),
    path("staff/browse/people", admin_page.form(people.index), name="people"),
    path("staff/browse/people/<uuid:id>", admin_page.form(people.person), name="browse_person"),
    path("staff/browse/people/<uuid:id>/delete", memories.delete_person, name="delete_person"),
    path("staff/browse/memories/<uuid:id>/delete", memories.delete, name="delete_memory"),
    path("staff/reason", reasons.state, name="state_reason"),
    path("staff/reason/end", reasons.end, name="end_reason"),
    path("staff/audit/reasons", reasons.index, name="reasons"),
]
