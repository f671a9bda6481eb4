from tests.server.embedded.conftest import install  # noqa: F401
