import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")

app = Celery("memoryconsole")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
