"""Every kind of job, with its queue and the function that runs it. A kind's name is stored.

A function does one step inside the job's tenant, returns whether more remains, and must bear
repeating. It is named by its path, so that a lower layer can start a higher one's work.
"""

from enum import StrEnum


class Queue(StrEnum):
    """Each has threads of its own in a worker, so that a slow one stops no other."""

    ERASURE = "erasure"
    INDEXING = "indexing"
    LEARNING = "learning"
    OUTBOUND = "outbound"
    HOUSEKEEPING = "housekeeping"
    DEFAULT = "default"


QUEUES: dict[str, Queue] = {}
FUNCTIONS: dict[str, str] = {}


def _job(kind: str, queue: Queue, function: str) -> str:
    QUEUES[kind], FUNCTIONS[kind] = queue, f"memoryconsole.{function}"
    return kind


ERASE = _job("privacy.erase", Queue.ERASURE, "privacy.purge.run")
AFTER_HOLD = _job("holds.released", Queue.ERASURE, "privacy.retention.after_release")
EMBED_MEMORIES = _job("memories.embed", Queue.INDEXING, "memories.embedding.embed_missing")
EMBED_MESSAGES = _job("threads.embed", Queue.INDEXING, "threads.embedding.embed_missing")
REEMBED = _job("reembedding.step", Queue.INDEXING, "reembedding.reembed.step")
# Unchecked writes wait for it, one to a step, so it must not take turns with long embeddings.
REINDEX = _job("reembedding.reindex", Queue.DEFAULT, "reembedding.reindex.step")
LEARN = _job("threads.learn", Queue.LEARNING, "learning.extraction.run")
CONSOLIDATE = _job("consolidation.scope", Queue.LEARNING, "learning.consolidate.run")
SEND_NOTICE = _job("privacy.notice", Queue.OUTBOUND, "privacy.notices.run")
SEND_RESET = _job("signin.reset", Queue.OUTBOUND, "signin.resets.send")
SEND_WEBHOOK = _job("webhooks.send", Queue.OUTBOUND, "webhooks.sending.run")
CHORE = _job("chore", Queue.HOUSEKEEPING, "jobs.housekeeping.run")
SIGN_TRAIL = _job("audit.sign", Queue.HOUSEKEEPING, "audit.batches.sign_backlog")
MEASURE = _job("health.measure", Queue.HOUSEKEEPING, "health.readings.run")
MEASURE_STORAGE = _job("tenants.measure", Queue.HOUSEKEEPING, "tenants.storage.run")
RETENTION = _job("privacy.retention", Queue.HOUSEKEEPING, "privacy.retention.run")
EXPORT = _job("privacy.export", Queue.DEFAULT, "privacy.exports.run")
IMPORT = _job("transfer.import", Queue.DEFAULT, "imports.imports.work")
EVALUATE = _job("evaluation.run", Queue.DEFAULT, "evaluation.runs.work")
DEMO_CROWD = _job("demo.crowd", Queue.DEFAULT, "demo.crowd.run")
OPERATIONS = {
    type: _job(f"reviews.{type}", Queue.DEFAULT, f"reviews.{module}.run")
    for module, types in [
        ("incidents", "retract roll_back"),
        ("policy_changes", "preview_policy apply_policy"),
    ]
    for type in types.split()
}

# Each runs every ten minutes in each tenant, as a job of the kind CHORE.
CHORES = [
    "api.idempotency.delete_expired",
    "audit.batches.sign_trail",
    "console.sending.sealed.delete_expired",
    "learning.consolidate.schedule",
    "evaluation.runs.resume_abandoned",
    "evaluation.cases.drop_deleted_memories",
    "health.readings.take",
    "memories.approval.expire_undecided",
    "memories.seals.check",
    "privacy.exports.expire_old",
    "privacy.exports.resume_waiting",
    "privacy.notices.forget_addresses",
    "privacy.reminders.remind",
    "privacy.retention.schedule",
    "reembedding.hosts.note",
    "reembedding.reembed.notice",
    "reembedding.reindex.notice",
    "reviews.digest.send",
    "signin.throttle.forget_old_attempts",
    "oauth.connections.tidy",
    "tenants.links.delete_expired",
    "tenants.storage.refresh",
    "imports.imports.resume_abandoned",
    "imports.clearing.clear_old",
    "webhooks.retention.tidy",
]
