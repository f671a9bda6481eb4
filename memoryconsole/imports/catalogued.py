from memoryconsole.catalogue.registry import table
from memoryconsole.imports.models import Import, Row, Trace

table(
    Import,
    subject="person",
    content="name notes columns",
    plain="person_id member_id format state needs_review size counts created_at updated_at",
)
table(
    Row,
    subject="subject",
    content="place content details note cells edits",
    plain="""upload_id number subject_id made_subject observed_at expires_at waiting left_out
             result removed reasons memory_id rival_id""",
)
table(
    Trace,
    subject="memory__scope__subject",
    memory="memory",
    content="digest",
    plain="upload_id memory_id source_id tombstone_id",
)
