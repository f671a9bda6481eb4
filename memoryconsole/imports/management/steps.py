"""What the two commands share. They do the work themselves, so that they need no worker."""

import logging

from django.core.management import BaseCommand

from memoryconsole.imports import imports
from memoryconsole.imports.models import Import
from memoryconsole.jobs import broker
from memoryconsole.tenants.isolation import tenant_scope


def finish(command: BaseCommand, upload: Import) -> None:
    # With no server there is no broker. Jobs that this leaves then wait for one, as they should.
    logging.getLogger(broker.__name__).setLevel(logging.ERROR)
    more = True
    while more:
        with tenant_scope(upload.tenant_id):
            more = imports.step(upload.id)
            if command.stderr.isatty():
                line = f"{imports.progress(upload):,} of {upload.size:,} rows" if more else ""
                command.stderr.write(f"\r\x1b[K{line}", style_func=str, ending="")
