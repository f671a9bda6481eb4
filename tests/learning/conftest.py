import pytest

from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Learning


@pytest.fixture
def allowed(tenant, model):
    """The scripted model, which the tenant has allowed."""
    with tenant_scope(tenant.id):
        Learning.objects.create(uses_model=True)
    return model
