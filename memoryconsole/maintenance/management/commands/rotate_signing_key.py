"""Moves what the old signing key signed to the new one, so that the old need not be trusted.

Only signatures change, so earlier heads still hold and tampering still shows. Safe to repeat.
"""

import os
from collections import Counter
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import transaction

from memoryconsole.audit import chain, earlier_keys, signing, trail
from memoryconsole.audit.models import Action, Batch, Cut, EarlierKey
from memoryconsole.lib.errors import Invalid
from memoryconsole.maintenance import keys, sql
from memoryconsole.privacy import receipts
from memoryconsole.privacy.models import Erasure
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import SETTING, tenant_scope
from memoryconsole.tenants.models import Tenant


class Command(BaseCommand):
    help = (
        "Sign with MEMORYCONSOLE_SIGNING_KEY all that MEMORYCONSOLE_OLD_SIGNING_KEY signed: "
        "audit trails and receipts."
    )
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> str:
        if not (old_secret := os.environ.get("MEMORYCONSOLE_OLD_SIGNING_KEY")):
            raise CommandError(
                "Give the key that was used until now in MEMORYCONSOLE_OLD_SIGNING_KEY. If you "
                "never set one, it is the digest key."
            )
        if old_secret == settings.SIGNING_KEY:
            raise CommandError(
                "MEMORYCONSOLE_SIGNING_KEY is still the old key. Set it to a new one."
            )
        keys.require_rotation_from(old_secret)
        old, signed = signing.public_key(old_secret), Counter[str]()
        for tenant in Tenant.objects.all():
            # As the owner, since the serving role may not change a batch.
            with tenant_scope(tenant.id), transaction.atomic("owner"):
                sql.rows("SELECT set_config(%s, %s, true)", SETTING, str(tenant.id))
                chain.lock_shared()
                done = Counter(trail=_sign_trail(old), receipts=_sign_receipts(old))
                if done.total():
                    trail.record(Actor(tenant), Action.SIGNING_KEY_ROTATED)
            signed += done
        keys.accept()
        return (
            f"Signatures replaced in audit trails: {signed['trail']}\n"
            f"Signatures replaced on receipts: {signed['receipts']}\n"
            f"Old public key: {old}\n"
            f"New public key: {signing.public_key()}"
        )


def _sign_trail(old: str) -> int:
    count = 0
    for model in (Batch, Cut, EarlierKey):
        for row in model.objects.using("owner").iterator():
            if isinstance(row, EarlierKey):
                document = earlier_keys.document(row.key)
            else:
                document = chain.document(row)
            if signing.is_signed(document, row.signature, old):
                row.signature = signing.sign(document)
                row.save(update_fields=["signature"])
                count += 1
    return count


def _sign_receipts(old: str) -> int:
    count = 0
    for erasure in Erasure.objects.using("owner").select_for_update().exclude(receipt=None):
        try:
            receipts.verify(erasure.receipt, old)
        except Invalid:
            continue
        erasure.receipt = receipts.signed(erasure.receipt)
        erasure.save(update_fields=["receipt"])
        count += 1
    return count
