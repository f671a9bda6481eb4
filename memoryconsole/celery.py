import os
import warnings

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")

# Celery warns root about pickled tasks, and accepts only JSON here.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

app = Celery("memoryconsole")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
