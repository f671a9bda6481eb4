import shutil
import tempfile
from pathlib import Path

import pytest

from tests.server.embedded.installation import Installation


@pytest.fixture
def install(django_db_setup):
    # Not pytest's tmp_path: under root, PostgreSQL's account could not enter it.
    folder = Path(tempfile.mkdtemp(prefix="memoryconsole-test-", dir="/tmp"))
    folder.chmod(0o711)
    made = []
    yield lambda *args, **env: made.append(Installation(folder, *args, **env)) or made[-1]
    for installation in made:
        installation.stop()
    shutil.rmtree(folder)
