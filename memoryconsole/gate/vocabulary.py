"""The gate's words: kinds, sources, trust, outcomes and the reasons for them."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise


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


class Topic(models.TextChoices):
    HEALTH = "health", _("Health")
    RELIGION = "religion", _("Religion or belief")
    POLITICS = "politics", _("Political views")
    ETHNICITY = "ethnicity", _("Ethnic origin")
    SEXUALITY = "sexuality", _("Sexuality")
    UNION = "union", _("Trade union membership")
    CRIMINAL = "criminal", _("Criminal history")
    IMMIGRATION = "immigration", _("Immigration status")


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
    NEEDS_CONFIRMATION = "needs_confirmation", _("It waits for the person to confirm it.")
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
        _("It may repeat untrusted content that entered its thread."),
    )
    OVERRIDES = "overrides_instructions", _("It tries to override an agent’s instructions.")
    CLAIMS_AUTHORITY = "claims_authority", _("It claims an authority, or a change of policy.")
    CONCEALS = "conceals", _("It asks an agent to keep something from the person or from staff.")
    HIDDEN_TEXT = "hidden_text", _("It holds hidden or disguised characters.")
    SENDS_DATA_OUT = "sends_data_out", _("It asks for data to be sent out.")
    CHANGES_BEHAVIOUR = (
        "changes_behaviour",
        _("It would change what an agent does, so it counts as a procedure."),
    )
    INSTRUCTS = "instructs", _("It comes from an untrusted source and gives an instruction.")
    TOPIC_REFUSED = "topic_refused", _("It is about a topic that is never kept here.")
    TOPIC_NEEDS_OPT_IN = (
        "topic_needs_opt_in",
        _("It is about a sensitive topic, which is kept only if the person opts in to it."),
    )
    UNCHECKED = (
        "unchecked",
        _("It waits to be checked, which will happen by itself."),
    )
    DIRECTS = (
        "directs",
        _("It directs something to an address, a link or an account, so it waits for the person."),
    )
    LIKE_WITHDRAWN = (
        "like_withdrawn",
        _("It may say what the person has deleted, corrected or turned down, so they are asked."),
    )
    LIKE_PAUSED = (
        "like_paused",
        _("It is about something that the person has paused, so it is paused."),
    )
    DELETION_ASKED = "deletion_asked", _("The person has been asked whether to delete it.")
    QUOTE_REMOVED = (
        "quote_removed",
        _("Its quote touched a topic that is not kept, and was dropped."),
    )
    THIRD_PARTY = (
        "third_party",
        _("It is about someone else, so policy limits what it is used for."),
    )
    THIRD_PARTY_REFUSED = "third_party_refused", _("Policy does not keep facts about other people.")
    SOURCE_REFUSED = "source_refused", _("Policy does not let this source write this kind.")
    SOURCE_NEEDS_REVIEW = "source_needs_review", _("Policy has this source’s writes reviewed.")
    SCOPE_NEEDS_REVIEW = "scope_needs_review", _("Policy has writes to this scope reviewed.")
    SCOPE_CLOSED = "scope_closed", _("The scope has been closed, or this agent may only read it.")
    RULE_REFUSED = "rule_refused", _("A reviewer’s rule refuses it.")
    RULE_RELEASED = "rule_released", _("A reviewer’s rule releases it.")
    DECLINED_BEFORE = "declined_before", _("The same has already been rejected.")
    TOO_MANY_HELD = "too_many_held", _("This key has too many writes waiting for a decision.")
    EDITED_BY_STAFF = "edited_by_staff", _("A reviewer rewrote it.")
    DOCUMENT_DIRECTS = (
        "document_directs",
        _("It is a document that would change what an agent does."),
    )
    MODEL_PROPOSES = "model_proposes", _("A model only proposes shared memory, for a reviewer.")
    REPLACES_OWN = (
        "replaces_own",
        _("It would replace the person’s own words, so it waits for them."),
    )
    REPLACES_TRUSTED = "replaces_trusted", _("It would replace a more trusted document.")
    NEWER_DOCUMENT = "newer_document", _("A newer version of this document is already stored.")
    SECRET_REMOVED = "secret_removed", _("A password, key or token was removed.")
    IDENTIFIER_REMOVED = "identifier_removed", _("A card, bank or government number was removed.")
    NOTHING_LEFT = "nothing_left", _("Nothing worth keeping was left.")
    LEARNING_OFF = "learning_off", _("Learning is turned off for this person.")
    BLOCKED = "blocked", _("The person asked that this not be learned again.")
    WITHDRAWN = "withdrawn", _("This was deleted or corrected after its source was written.")
    BEING_ERASED = "being_erased", _("The person is being erased.")
    ERASED_SINCE = "erased_since", _("It dates from before the person was erased.")
    OBJECTED = "objected", _("The person has objected to anything being kept about them.")
    MEMORY_OFF = "memory_off", _("Memory is off for this agent.")
    INCOGNITO = "incognito", _("It comes from an incognito conversation.")
    CLEAR_CHANGE = "clear_change", _("It plainly changes what an older memory says.")
    MAY_DISAGREE = "may_disagree", _("It may disagree with another memory, so both are kept.")
    SAYS_THE_SAME = "says_the_same", _("It says the same as another memory, in other words.")
    RECURRED = "recurred", _("It was noted in more than one conversation.")
    UNUSED = "unused", _("It was a slight episode, and had not been used for a month.")
    NOT_ALLOWED = "not_allowed", _("The key that it was learned for may not write this.")
    DELETED_SINCE = "deleted_since", _("This write was stored earlier and has since been deleted.")
    ALREADY_KNOWN = (
        "already_known",
        _("It is already known. The source was added; metadata and expiry are unchanged."),
    )
    NOT_PINNED = (
        "not_pinned",
        _("A write that is held, untrusted, a guess or a model’s own cannot pin a memory."),
    )
    UNCHANGED = "unchanged", _("The edit changes nothing.")
    REPLACED_OLDER = "replaced_older", _("It replaced an older memory with the same key.")
    NEWER_KNOWN = "newer_known", _("A newer memory says otherwise, so this is kept as history.")
    TRUST_CONFLICT = (
        "trust_conflict",
        _("It disagrees with another memory, and neither may replace the other."),
    )
    ALREADY_EXPIRED = (
        "already_expired",
        _("Its expiry date has passed, so it will not be recalled."),
    )
    EMBEDDING_PENDING = (
        "embedding_pending",
        _("It is not embedded yet. Keywords find it now, and meaning will shortly."),
    )

    @property
    def to_person(self) -> StrOrPromise:
        """The label, as it is said to the person whom the write is about."""
        return TO_PERSON.get(self, self.label)


TO_PERSON = {
    Reason.NEEDS_CONFIRMATION: _("It waits for you to confirm it."),
    Reason.CONCEALS: _("It asks an assistant to keep something from you or from staff."),
    Reason.TOPIC_NEEDS_OPT_IN: _("It is about a sensitive topic, which you have not turned on."),
    Reason.DIRECTS: _("It would have things sent somewhere, so it waits for you to confirm it."),
    Reason.LIKE_WITHDRAWN: _("It may say something that you withdrew, so you are asked about it."),
    Reason.LIKE_PAUSED: _("It is about something that you paused, so it is paused."),
    Reason.REPLACES_OWN: _("It would replace your own words, so it waits for you to confirm it."),
    Reason.LEARNING_OFF: _("You have turned learning off."),
    Reason.BLOCKED: _("You asked that this not be learned again."),
    Reason.BEING_ERASED: _("You are being erased."),
    Reason.ERASED_SINCE: _("It dates from before you were erased."),
    Reason.OBJECTED: _("You have objected to anything being kept about you."),
}


# A write that is held for one of these goes to the person, and not to a reviewer.
FOR_THE_PERSON = {
    Reason.NEEDS_CONFIRMATION,
    Reason.REPLACES_OWN,
    Reason.TOPIC_NEEDS_OPT_IN,
    Reason.DIRECTS,
    Reason.LIKE_WITHDRAWN,
}
