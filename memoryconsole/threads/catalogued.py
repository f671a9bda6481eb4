from memoryconsole.catalogue.registry import table
from memoryconsole.threads import models

table(
    models.Thread,
    subject="subject",
    thread="pk",
    content="external_id state",
    plain="""subject_id agent_id incognito parent_id parent_position length turns tokens untrusted
             cut_before state_version last_message_at closed_at owes_outcome lifetime expires_at
             hidden_at created_at""",
)
table(
    models.Message,
    subject="subject",
    thread="thread",
    content="name content item metadata blanks",
    plain="""thread_id subject_id position turn role tokens trust key_id root teaches traits
             searchable length index_version withdrawn sifted learned summarised at offset_minutes
             created_at""",
)
table(
    models.Attachment,
    subject="message__subject",
    thread="message__thread",
    content="mark data",
    plain="message_id",
)
table(
    models.MessageTerm,
    subject="subject",
    thread="message__thread",
    content="term",
    plain="message_id subject_id frequency length",
)
table(
    models.MessageEmbedding,
    subject="subject",
    thread="message__thread",
    content="vector code signs",
    plain="message_id passage subject_id model",
)
table(
    models.SummaryLine,
    subject="thread__subject",
    thread="thread",
    content="text",
    plain="thread_id message_id position section weight trust model",
)
table(
    models.Build,
    subject="thread__subject",
    thread="thread",
    plain="thread_id turn budget tokens saved trimmed_turns created_at",
)
