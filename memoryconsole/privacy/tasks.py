from memoryconsole.jobs import queue
from memoryconsole.privacy import exports, notices, purge, retention, timeline
from memoryconsole.tenants import holds

queue.handler(timeline.PURGE)(purge.run)
queue.handler(exports.BUILD)(exports.run)
queue.handler(notices.SEND)(notices.run)
queue.handler(retention.SWEEP)(retention.run)
queue.handler(holds.RELEASED)(retention.after_release)
queue.chore(exports.expire_old)
queue.chore(exports.resume_waiting)
queue.chore(notices.remind)
queue.chore(retention.schedule)
