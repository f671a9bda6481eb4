from memoryconsole.console.sending import sealed
from memoryconsole.jobs import queue

queue.chore(sealed.delete_expired)
