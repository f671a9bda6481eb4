import pytest

from tests.integrations.model import Model


@pytest.fixture
def llm(agent):
    return Model(agent)
