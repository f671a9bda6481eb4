import pytest
from django.core.management import call_command

from tests.oauth.steps import Assistant


@pytest.fixture
def allowed(tenant):
    call_command("update_tenant", tenant.slug, "--personal-keys")


@pytest.fixture
def assistant(allowed):
    """Registered, and not yet connected."""
    return Assistant()
