from memoryconsole.catalogue.registry import table
from memoryconsole.privacy import models

CASE_RECORD = "case_record"

table(
    models.PrivacySettings,
    plain="""controller contact purposes legal_basis location safeguards authority recipients
             public_form regime time_zone holidays backup_days grace_days disuse_days thread_days
             revision_days recall_log_days audit_days request_days swept_at reminded_on""",
)
table(
    models.Request,
    subject="subject_id",
    plain="""right channel state subject_id assignee_id identity refusal regime received_on
             identity_asked_on identity_given_on identity_pauses clarification_pauses
             fee_paid_on about_id link_number language
             clarification_asked_on clarification_given_on extended_on acknowledged_on
             was_due_on created_at closed_at""",
    kept=CASE_RECORD,
)
table(
    models.Particulars,
    subject="request__subject_id",
    content="name email details",
    plain="request_id email_on_file",
)
table(
    models.Step,
    subject="request__subject_id",
    plain="request_id type member_id facts created_at",
    kept=CASE_RECORD,
)
table(models.Note, subject="step__request__subject_id", content="text", plain="step_id")
table(
    models.Notice,
    subject="step__request__subject_id",
    secret="sealed_address",
    plain="step_id state cause text tried_at",
    kept=CASE_RECORD,
)
table(
    models.Recipient,
    subject="request__subject_id",
    plain="request_id name told_at",
    kept=CASE_RECORD,
)
table(
    models.Erasure,
    subject="subject_id",
    content="ref",
    secret="names",
    plain="""type state request_id subject_id object_id objected source_type agent_id found
             left attempts kept grounds receipt created_at erased_at scrubbed_at backups_until""",
    kept=CASE_RECORD,
)
table(models.Target, plain="erasure_id object_id", kept=CASE_RECORD)
table(
    models.Export,
    subject="subject",
    secret="code_digest searched_for",
    plain="""subject_id request_id state size wrong_codes link_number shared_by_id created_at
             built_at expires_at downloaded_at""",
)
# Secret, so that one export never holds another.
table(models.Part, subject="export__subject", secret="data marks", plain="export_id number")
table(
    models.Finding,
    subject="export__subject",
    content="released",
    secret="mark",
    plain="erasure_id export_id store object_id spans decision decided_at decided_by_id delivered",
)
table(
    models.Scrub,
    plain="started_at finished_at obstacle",
    exempt="a scrub covers the whole database",
)
