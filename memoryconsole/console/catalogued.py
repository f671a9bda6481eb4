from memoryconsole.catalogue.registry import table
from memoryconsole.console.models import Sealed

table(Sealed, secret="value", plain="expires_at", exempt="read before the tenant is known")
