import os
import warnings

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

# Celery warns root about pickled tasks, and accepts only JSON here.
os.environ.setdefault("C_FORCE_ROOT", "1")
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

app = Celery("memoryconsole")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()


@signals.setup_logging.connect
def keep_our_logging(**arguments: object) -> None:
    """Stop Celery from adding its own handlers and formats, which any receiver here does."""
