from memoryconsole.catalogue.registry import table
from memoryconsole.memories import models

OF_MEMORY = "memory__scope__subject"

table(
    models.Memory,
    subject="scope__subject",
    memory="pk",
    content="""path key digest theme core claims matter system_of_record allowed_uses
               prohibited_uses""",
    plain="""scope_id form is_json searchable lifetime
             kind revision_id state paused_at paused_with asks has_denials pinned
             superseded_by_id merged consolidated owner_id trust
             sensitivity confidence importance consequential observed_at confirmed_at valid_from
             valid_until expires_at review_at created_at updated_at hidden_at last_recalled_at
             last_acted_on_at length rollout_agents rollout_percent fallback_id index_version""",
)
table(
    models.Revision,
    subject=OF_MEMORY,
    memory="memory",
    content="content metadata use_limits digest group seal system system_version decision_note",
    plain="""memory_id number source_id review reasons writer_type writer_id agent_id
             restored_from created_at kind reusable rollout_agents rollout_percent asks_person
             held_until denied_at decided_at decided_by_id""",
)
table(
    models.Source,
    subject=OF_MEMORY,
    memory="memory",
    content="ref origin quote topics model",
    plain="""memory_id version type trust thread_id agent_id key_id observed_at created_at
             retracted_at added_key""",
)
table(
    models.Lineage,
    subject=OF_MEMORY,
    memory="memory",
    content="rule model prompt_version",
    plain="memory_id source_id binding input_memory_id input_version input_message_id direct",
)
table(models.Rule, secret="digest", plain="source_type origin releases author_id created_at")
table(models.Alert, memory="memory", plain="scope_id type agent_id memory_id created_at")
table(
    models.Mention,
    subject=OF_MEMORY,
    also="subject",
    memory="memory",
    plain="memory_id subject_id declared",
)
table(models.Conflict, subject=OF_MEMORY, memory="memory", plain="memory_id other_id created_at")
table(
    models.Tombstone,
    subject="scope__subject",
    content="digest",
    plain="scope_id memory_id blocks created_at",
)
table(
    models.Term,
    subject="scope__subject",
    memory="memory",
    content="term",
    plain="memory_id scope_id frequency length",
)
table(
    models.Embedding,
    subject="scope__subject",
    memory="memory",
    content="vector code signs",
    plain="memory_id passage scope_id model",
)
