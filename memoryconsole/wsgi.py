import os

from django.core.wsgi import get_wsgi_application

from memoryconsole.lib import logs

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")

application = get_wsgi_application()
logs.take_over_stderr()
