from memoryconsole.api import idempotency
from memoryconsole.jobs import queue

queue.chore(idempotency.delete_expired)
