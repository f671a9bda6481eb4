from memoryconsole.catalogue.registry import table
from memoryconsole.reviews import models

OF_REVISION = "revision__memory__scope__subject"

table(
    models.Comment,
    subject=OF_REVISION,
    memory="revision__memory",
    content="text",
    plain="revision_id author_id created_at",
)
table(
    models.Evidence,
    subject=OF_REVISION,
    memory="revision__memory",
    content="ref cases",
    plain="revision_id agent_id author_id created_at",
)
table(models.SystemVersion, plain="name version")
table(
    models.Operation,
    subject="subject",
    also="key__subject",
    content="ref model scope",
    plain="""type author_id policy_id source_type key_id subject_id since until total done cursor
             effects expected created_at finished_at""",
)
