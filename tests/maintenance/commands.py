from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memoryconsole.lib.errors import Problem


def run(*arguments):
    return call_command(*map(str, arguments), stdout=StringIO())


def refusal(*arguments):
    with pytest.raises((CommandError, Problem)) as caught:
        run(*arguments)
    return str(caught.value)
