from django.core.exceptions import ValidationError
from django.db import models

from memoryconsole.lib.errors import Invalid


def check(instance: models.Model) -> None:
    """Raise the first thing that the model's own validation finds."""
    try:
        instance.full_clean()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Invalid(messages[0], field=field) from None
