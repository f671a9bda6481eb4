from allauth.mfa.models import Authenticator

from memoryconsole.catalogue.catalogued import LOGIN
from memoryconsole.catalogue.registry import table
from memoryconsole.signin import models

table(
    models.SignInSettings,
    secret="client_secret",
    plain="""requires_second_factor issuer client_id scopes for_staff for_people subject_claim
             provider_asks_second_factor requires_provider""",
)
table(
    models.Identity,
    subject="member__subject",
    secret="digest",
    plain="member_id issuer created_at",
)
table(
    models.Attempts,
    secret="cache_key",
    plain="value expires",
    exempt="counted before the tenant is known",
)
table(
    Authenticator,
    subject="user__memberships__subject",
    secret="data",
    plain="user_id type created_at last_used_at",
    exempt=LOGIN,
)
