"""Each test process gets an embedded installation of its own."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("MEMORYCONSOLE_", "DATABASE_"))]:
    if name != "MEMORYCONSOLE_CACHE":
        del os.environ[name]
os.environ.pop("CELERY_BROKER_URL", None)
os.environ["MEMORYCONSOLE_HOME"] = tempfile.mkdtemp(prefix="memoryconsole-test-", dir="/tmp")
atexit.register(shutil.rmtree, os.environ["MEMORYCONSOLE_HOME"], ignore_errors=True)
# Playwright's sync API runs an event loop in the test's thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from memoryconsole.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
