from memoryconsole.jobs import queue
from memoryconsole.reviews import digest, incidents, operations, policy_changes
from memoryconsole.reviews.models import Operation

operations.register(Operation.Type.RETRACT, incidents.step)
operations.register(Operation.Type.ROLL_BACK, incidents.step)
operations.register(Operation.Type.PREVIEW_POLICY, policy_changes.step)
operations.register(Operation.Type.APPLY_POLICY, policy_changes.step)
queue.chore(digest.send)
