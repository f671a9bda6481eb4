from memoryconsole.catalogue.registry import table
from memoryconsole.evaluation.models import COUNTS, Case, Result, Run

SCORED = " ".join([*COUNTS, "keywords_only"])

table(
    Case,
    subject="subject",
    content="scopes purpose query answer facts",
    plain="subject_id agent_id options wanted unwanted thread_id created_at",
)
table(
    Run, plain=f"{SCORED} embedder model cases failed skipped model_failures created_at finished_at"
)
table(
    Result,
    subject="case__subject",
    plain=f"{SCORED} run_id case_id state refused missed_ids wrong_ids lost_facts failure",
)
