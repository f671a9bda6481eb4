from memoryconsole.catalogue.registry import table
from memoryconsole.learning.models import Decision, Pass

table(
    Pass,
    subject="subject",
    plain="type subject_id thread_id inputs model provider failure dropped created_at",
)
table(
    Decision,
    subject="run__subject",
    plain="run_id action reasons memory_id other_id undone_at created_at",
)
