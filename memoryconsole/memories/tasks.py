from memoryconsole.jobs import queue
from memoryconsole.memories import index

queue.handler(index.EMBED)(index.embed_missing)
