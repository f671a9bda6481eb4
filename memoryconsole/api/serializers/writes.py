"""What a caller sends to write or change a memory."""

from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from memoryconsole.api import fields
from memoryconsole.api.fields import Input, Text
from memoryconsole.gate.vocabulary import DECLARABLE, Kind
from memoryconsole.lib import limits
from memoryconsole.memories.write.candidates import Method, Origin, Procedure

CLOCK_SKEW = timedelta(days=1)


class SourceInput(Input):
    type = fields.Choice(
        [(each, each.value) for each in DECLARABLE],
        help_text="Declared by your code, never by a model. It decides what may be stored.",
    )
    ref = Text(
        limits.REFERENCE_CHARS,
        required=False,
        allow_blank=True,
        help_text="Where it came from: a URL, a ticket, a record.",
    )
    quote = Text(
        limits.QUOTE_CHARS, required=False, allow_blank=True, help_text="The words it came from."
    )

    def validate(self, attrs: dict[str, Any]) -> Origin:
        return Origin(**attrs)


class MethodInput(Input):
    rule = Text(required=False)
    model = Text(required=False)
    prompt_version = Text(required=False)

    def validate(self, attrs: dict[str, Any]) -> Method:
        return Method(**attrs)


class ProcedureInput(Input):
    when = Text(limits.REFERENCE_CHARS, help_text="When to use it.")
    steps = fields.Items(child=Text(limits.REFERENCE_CHARS), allow_empty=False)
    checks = fields.Items(child=Text(limits.REFERENCE_CHARS), required=False)
    system = Text(required=False, help_text="It expires when this system's version changes.")
    system_version = Text(required=False)

    def validate(self, attrs: dict[str, Any]) -> Procedure:
        if ("system" in attrs) != ("system_version" in attrs):
            raise ValidationError({"system": ["Give both system and system_version, or neither."]})
        return Procedure(**attrs)


class Provenance(Input):
    procedure = ProcedureInput(
        required=False, help_text="Makes it a procedure, titled by `content`."
    )
    observed_at = fields.Moment(required=False, help_text="When it was said. Default: now.")
    thread = Text(required=False, help_text="The conversation that it came from.")
    derived_from = fields.Items(
        limits.BATCH_ITEMS,
        child=fields.Id(),
        required=False,
        help_text="Ids of the memories and messages that it was made from. It goes when they go.",
    )
    derived_by = MethodInput(required=False, help_text="The rule, or model and prompt, behind it.")

    def validate_observed_at(self, value: datetime) -> datetime:
        if value > timezone.now() + CLOCK_SKEW:
            raise ValidationError("This may not be more than a day in the future.")
        return value


class MemoryInput(Provenance):
    content = Text(limits.CONTENT_CHARS, help_text="What to remember.")
    source = SourceInput()  # type: ignore[assignment]
    subject = fields.subject_field()
    scope = Text(
        required=False,
        help_text="Such as `project:kitchen`. With a subject it narrows; alone it is shared.",
    )
    kind = fields.Choice([(each, each.value) for each in Kind], default=Kind.FACT)
    key = Text(
        required=False,
        help_text="Such as `home.city`. A newer memory with the same key replaces the older.",
    )
    metadata = fields.Metadata(required=False, help_text="Yours. It never affects scope.")
    expires_at = fields.Moment(required=False, help_text="Default: by kind.")
    review_at = fields.Moment(required=False, help_text="Default: by kind.")
    confidence = fields.Share(required=False)
    importance = fields.Share(required=False, help_text="Orders the profile. Default: 0.5.")
    pinned = fields.Flag(
        required=False, help_text="A thread's context always carries it. False unpins nothing."
    )
    mentions = fields.Items(
        child=Text(), required=False, help_text="Other subjects that it is about."
    )
    consequential = fields.Flag(
        required=False, help_text="It must be verified before it is acted on."
    )
    system_of_record = Text(required=False, help_text="Where to verify it.")
    allowed_uses = fields.Items(child=Text(), required=False, help_text="Only for these purposes.")
    prohibited_uses = fields.Items(child=Text(), required=False, help_text="Never for these.")


class EditInput(Provenance):
    content = Text(limits.CONTENT_CHARS, required=False)
    source = SourceInput(required=False, help_text="Default: the memory's own.")  # type: ignore[assignment]
    metadata = fields.Metadata(required=False, help_text="Replaces all of the metadata.")
    spare = fields.Spared()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "content" not in attrs and ("procedure" in attrs or "metadata" not in attrs):
            raise ValidationError({"content": ["Give new content, metadata or both."]})
        return attrs


@extend_schema_field(MemoryInput)
class UncheckedItem(serializers.Field[Any, Any, Any, Any]):
    """Checked later, one by one, so that a bad item does not fail its batch."""

    def run_validation(self, data: Any = None) -> Any:
        return data


class BatchInput(Input):
    items = fields.Items(limits.BATCH_ITEMS, child=UncheckedItem(), allow_empty=False)


class ControlsInput(Input):
    paused = fields.Flag(required=False)
    pinned = fields.Flag(required=False)
    expires_at = fields.Moment(required=False, allow_null=True, help_text="Null means never.")
    spare = fields.Spared()
