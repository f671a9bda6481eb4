"""Settings come from the environment, and none is required. docs/settings.md lists them."""

from memoryconsole.settings.core import *  # noqa: F403
from memoryconsole.settings.email import *  # noqa: F403
from memoryconsole.settings.jobs import *  # noqa: F403
from memoryconsole.settings.logs import *  # noqa: F403
from memoryconsole.settings.models import *  # noqa: F403
from memoryconsole.settings.outbound import *  # noqa: F403
from memoryconsole.settings.rates import *  # noqa: F403
from memoryconsole.settings.signin import *  # noqa: F403
from memoryconsole.settings.storage import *  # noqa: F403
from memoryconsole.settings.web import *  # noqa: F403
