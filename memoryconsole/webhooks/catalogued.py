from memoryconsole.catalogue.registry import table
from memoryconsole.webhooks import models

# Even a tenant's erasure leaves these two for a while, or it could not be announced.
table(
    models.Endpoint,
    secret="url secret old_secret",  # a URL can hold a token
    plain="name topics enabled old_secret_until busy_until paused_until created_at",
    kept="webhooks",
)
table(
    models.Delivery,
    plain="endpoint_id type data confirms state failures due_at attempts created_at",
    kept="webhooks",
)
table(models.Confirmation, plain="erasure_id endpoint_id name confirmed_at", kept="case_record")
