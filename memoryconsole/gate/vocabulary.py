"""The gate's words: kinds, sources, trust, outcomes and the reasons for them."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Kind(models.TextChoices):
    FACT = "fact", _("Fact")
    PREFERENCE = "preference", _("Preference")
    EPISODE = "episode", _("Event")
    PROCEDURE = "procedure", _("Procedure")


class SourceType(models.TextChoices):
    CONSOLE = "console"
    USER = "user"
    SYSTEM = "system"
    AGENT = "agent"
    IMPORT = "import"
    INFERENCE = "inference"
    TOOL = "tool"
    WEB = "web"
    DOCUMENT = "document"
    EMAIL = "email"
    SUMMARY = "summary"
    REFLECTION = "reflection"
    TRAJECTORY = "trajectory"


# Only the console and the importer declare the other two.
DECLARABLE = [each for each in SourceType if each not in (SourceType.CONSOLE, SourceType.IMPORT)]
DERIVED = {SourceType.SUMMARY, SourceType.REFLECTION, SourceType.TRAJECTORY}


class Trust(models.IntegerChoices):
    UNTRUSTED = 0, "untrusted"
    INFERRED = 1, "inferred"
    STATED = 2, "stated"
    OWN = 3, "own"


class Outcome(models.TextChoices):
    STORED = "stored"
    SUPERSEDED = "superseded"
    CONFLICT = "conflict"
    DUPLICATE = "duplicate"
    PROPOSED = "proposed"
    QUARANTINED = "quarantined"
    REJECTED = "rejected"


class Reason(models.TextChoices):
    TRUSTED_SOURCE = "trusted_source", _("Its source may store this kind of memory.")
    UNTRUSTED_SOURCE = "untrusted_source", _("It comes from outside, so it is labelled untrusted.")
    NEEDS_CONFIRMATION = "needs_confirmation", _("It is a guess, so it waits for the person.")
    NEEDS_APPROVAL = "needs_approval", _("A procedure waits for a reviewer’s approval.")
    UNTRUSTED_KIND = (
        "untrusted_kind",
        _("An untrusted source cannot set a preference or a procedure."),
    )
    UNREFERENCED = "unreferenced", _("It comes from an untrusted source and has no reference.")
    TOO_LONG_TO_TRUST = "too_long_to_trust", _("It is too long to take from an untrusted source.")
    NO_INPUTS = "no_inputs", _("It is derived but names no inputs, so it counts as untrusted.")
    UNTRUSTED_INPUT = "untrusted_input", _("It was derived from something untrusted.")
    WITHHELD_INPUT = "withheld_input", _("It was derived from a memory that is not in use.")
    UNTRUSTED_THREAD = (
        "untrusted_thread",
        _("Untrusted content entered its thread, and the person’s own words do not support it."),
    )
    SECRET_REMOVED = "secret_removed", _("A password, key or token was removed.")
    IDENTIFIER_REMOVED = "identifier_removed", _("A card, bank or government number was removed.")
    NOTHING_LEFT = "nothing_left", _("Nothing worth keeping was left.")
    LEARNING_OFF = "learning_off", _("The person has turned learning off.")
    BLOCKED = "blocked", _("The person asked that this not be learned again.")
    WITHDRAWN = "withdrawn", _("This was deleted or corrected after its source was written.")
    DELETED_SINCE = "deleted_since", _("This write was stored earlier and has since been deleted.")
    ALREADY_KNOWN = (
        "already_known",
        _("It is already known. The source was added; metadata and expiry are unchanged."),
    )
    UNCHANGED = "unchanged", _("The edit changes nothing.")
    REPLACED_OLDER = "replaced_older", _("It replaced an older memory with the same key.")
    NEWER_KNOWN = "newer_known", _("A newer memory has the same key, so this is kept as history.")
    TRUST_CONFLICT = (
        "trust_conflict",
        _("It disagrees with another memory, and the less trusted one cannot replace the other."),
    )
    ALREADY_EXPIRED = (
        "already_expired",
        _("Its expiry date has passed, so it will not be recalled."),
    )
    EMBEDDING_PENDING = (
        "embedding_pending",
        _("It is not embedded yet. Keywords find it now, and meaning will shortly."),
    )
