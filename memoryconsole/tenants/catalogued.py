from memoryconsole.catalogue.registry import table
from memoryconsole.tenants import models

table(
    models.Tenant,
    secret="key_offset",
    plain="""slug name return_url logo_type has_merged has_webhooks personal_keys
             requires_reason frame_origins accent storage_limit storage_used fenced_at
             created_at""",
    exempt="the list of tenants itself",
)
table(models.Logo, plain="image")
table(
    models.User,
    subject="memberships__subject",
    content="email name",
    secret="password",
    plain="last_login is_active",
    exempt="a login can span tenants",
)
table(
    models.Member,
    subject="subject",
    plain="user_id roles subject_id digest_sent_at created_at",
    exempt="how a login finds its tenants",
)
table(
    models.Invitation,
    subject="subject",
    content="email",
    secret="digest",
    plain="roles subject_id invited_by_id created_at expires_at",
)
table(models.StatedReason, content="note", plain="member_id purpose created_at ends_at")
table(
    models.Subject,
    subject="pk",
    content="external_id name emails aliases topics",
    plain="""third_party may_learn may_use may_search restricted_at objected_at fenced_at erased_at
             merged_ids visited_at language chose_language in_preview created_at""",
)
table(models.FormerId, subject="subject", content="external_id", plain="subject_id")
table(models.Fence, secret="digest", plain="objected erasure_id erased_at")
table(
    models.Hold,
    subject="subject",
    content="note",
    plain="subject_id ground keeps_memories keeps_threads review_on created_at released_at",
)
table(
    models.Session,
    subject="subject_id",
    also="user__memberships__subject",
    secret="session_key session_data",
    plain="expire_date user_id subject_id",
    exempt="read before the tenant is known",
)
table(models.Learning, plain="extracts consolidates uses_model summary_template")
table(models.Agent, plain="name mode percent purposes legal_basis location provider created_at")
table(models.AgentSwitch, subject="subject", plain="subject_id agent_id may_learn may_use")
table(
    models.Scope,
    subject="subject",
    content="name",
    plain="subject_id owner_id read_only restricted takes_facts closed_at closed_for_all",
)
table(models.Grant, plain="scope_id agent_id may_read may_write")
table(models.PolicyVersion, plain="number rules author_id created_at published_at")
table(models.Name, subject="subject", content="text", plain="subject_id")
table(
    models.Consent,
    subject="subject",
    content="topic wording",
    plain="subject_id given actor_type created_at",
)
table(
    models.Key,
    subject="subject",
    content="scopes label",
    secret="digest hint",
    plain="""agent_id permissions subject_id shared_only source_types asks_person personal
             may_learn may_use created_at expires_at rotated_at revoked_at last_used_at""",
)
table(
    models.Link,
    subject="subject",
    also="member__subject",
    content="return_url",
    secret="digest",
    plain="subject_id member_id key_id expires_at",
)
