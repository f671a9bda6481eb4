from memoryconsole.jobs import queue
from memoryconsole.memories import approval, index, seals

queue.handler(index.EMBED)(index.embed_missing)
queue.chore(approval.expire_undecided)
queue.chore(seals.check)
