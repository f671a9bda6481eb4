import pytest

from tests.privacy.desk import plant
from tests.support import Agent


@pytest.fixture
def planted(tenant, host, admin, officer):
    Agent(tenant, "Idle")
    return lambda who: plant(tenant, host, admin, officer, who)
