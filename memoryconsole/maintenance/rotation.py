"""Moves what the old signing key signed to the new one, so that the old need not be trusted."""

from collections import Counter

from django.conf import settings
from django.core.management import CommandError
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


def rotate_signing_key(old_secret: str) -> Counter[str]:
    """Returns how much was signed again. Safe to repeat.

    Only signatures change, so earlier heads still hold, and what was tampered with still shows.
    """
    if old_secret == settings.SIGNING_KEY:
        raise CommandError("MEMORYCONSOLE_SIGNING_KEY is still the old key. Set it to a new one.")
    keys.require_rotation_from(old_secret)
    old, signed = signing.public_key(old_secret), Counter[str]()
    for tenant in Tenant.objects.all():
        # As the owner, since the serving role may not change a batch.
        with tenant_scope(tenant.id), transaction.atomic("owner"):
            sql.rows("SELECT set_config(%s, %s, true)", SETTING, str(tenant.id))
            chain.hold_still()
            done = Counter(trail=_sign_trail(old), receipts=_sign_receipts(old))
            if done.total():
                trail.record(Actor(tenant), Action.SIGNING_KEY_ROTATED)
        signed += done
    keys.accept()
    return signed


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
