from memoryconsole.catalogue.registry import table
from memoryconsole.recall.models import Recall, Result

table(Recall, subject="subject", plain="subject_id agent_id key_id is_profile created_at")
table(Result, subject="recall__subject", plain="recall_id memory_id version rank score")
