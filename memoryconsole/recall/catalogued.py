from memoryconsole.catalogue.registry import table
from memoryconsole.recall.models import AgentAction, Recall, Result, Use

table(Recall, subject="subject", plain="subject_id agent_id key_id is_profile created_at")
table(
    Result,
    subject="recall__subject",
    plain="recall_id memory_id version source_type tier rank score",
)
table(
    AgentAction,
    subject="recall__subject",
    content="name",
    plain="recall_id outcome policy_version flagged created_at",
)
table(Use, subject="action__recall__subject", plain="action_id memory_id version verified")
