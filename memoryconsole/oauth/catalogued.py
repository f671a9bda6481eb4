from memoryconsole.catalogue.registry import table
from memoryconsole.oauth import models

table(
    models.Connection,
    subject="key__subject",
    content="redirect_uri",
    secret="client_digest code_digest code_challenge family_digest refresh_digest",
    plain="key_id resource issued_at",
)
