from memoryconsole.jobs import queue
from memoryconsole.reembedding import hosts, reembed, reindex

queue.handler(reembed.REEMBED)(reembed.step)
queue.handler(reindex.REINDEX)(reindex.step)
queue.chore(hosts.note)
queue.chore(reembed.notice)
queue.chore(reindex.notice)
