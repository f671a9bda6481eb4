from functools import partial
from typing import IO, Any, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.console.encodings import encoding_field
from memoryconsole.console.forms import Checked
from memoryconsole.imports.entries import NO_COLUMN, DateOrder, Format, Options
from memoryconsole.imports.files import PASTED, File
from memoryconsole.imports.models import Result
from memoryconsole.lib import limits, tabular


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class Files(forms.Field):
    widget = SeveralFiles

    def to_python(self, value: Any) -> list[File]:
        return [File(each.name, each.size, partial(_rewound, each)) for each in value or ()]


def _rewound(upload: "UploadedFile[bytes]") -> IO[bytes]:
    upload.seek(0)
    return upload


class PersonForm(forms.Form):
    text = forms.CharField(
        label=_("Paste your memories"),
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "dir": "auto"}),
    )
    file = Files(
        label=_("Or choose a file"),
        required=False,
        help_text=_(
            "An export from ChatGPT or Claude, as its ZIP or the files inside, or a CSV table."
        ),
    )
    dates = fields.select(
        _("Dates such as 01/02/2025"), DateOrder.choices, blank=_("Work it out from the others")
    )
    encoding = encoding_field()

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "text" in given and bool(given["text"].strip()) == bool(given["file"]):
            raise forms.ValidationError(_("Either paste the memories or choose a file."))
        return given

    @property
    def sent_files(self) -> list[File]:
        files: list[File] = self.cleaned_data["file"]
        # With a byte-order mark, so that an encoding chosen for a file does not apply to it.
        return files or [File.of(PASTED, self.cleaned_data["text"].encode("utf-8-sig"))]

    @property
    def options(self) -> Options:
        return Options(**{k: v for k, v in self.cleaned_data.items() if k not in ("text", "file")})


class AdminForm(PersonForm):
    text = forms.CharField(
        label=_("Or paste"),
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )
    file = Files(
        label=_("File"),
        required=False,
        help_text=_("One file or ZIP, or the files of a Claude Code memory folder."),
    )
    subject = fields.optional(
        _("Subject id"), _("Whose memories these are. Leave it empty if the file says.")
    )
    scope = fields.optional(
        _("Scope"), _("Such as team:support. With no subject, the memories are shared.")
    )
    text_column = fields.optional(
        _("Column that holds the text"), _("For CSV and JSON. You can also choose in the preview.")
    )
    subject_column = fields.optional(_("Column that names the person"))
    date_column = fields.optional(_("Column that holds the date"))
    subject_label = forms.IntegerField(
        label=_("Namespace label that names the person"),
        min_value=0,
        max_value=99,
        required=False,
        help_text=_("For LangGraph. In (memories, ada) it is 2. Give 0 for none."),
    )
    documents = fields.checkbox(_("Keep every LangGraph item as a document, for its store to read"))
    format = fields.select(_("Format"), Format.choices, blank=_("Work it out"))


class ColumnsForm(forms.Form):
    text_column = forms.ChoiceField(label=_("Column that holds the text"))
    subject_column = forms.ChoiceField(label=_("Column that names the person"))
    date_column = forms.ChoiceField(label=_("Column that holds the date"))
    dates = fields.select(
        _("Dates such as 01/02/2025"), DateOrder.choices, blank=_("Work it out from the others")
    )
    version = fields.text()

    def __init__(self, data: Any, columns: dict[str, Any]) -> None:
        super().__init__(data, initial=columns["options"])
        choices = [(tabular.column(name), name[:60]) for name in columns["names"]]
        for name, first in (
            ("text_column", ("", _("Choose a column"))),
            ("subject_column", (NO_COLUMN, _("No column"))),
            ("date_column", (NO_COLUMN, _("No column"))),
        ):
            cast(forms.ChoiceField, self.fields[name]).choices = [first, *choices]


class RowForm(forms.Form):
    content = fields.Prose(_("What should it say?"), max_length=limits.DOCUMENT_CHARS)
    day = forms.DateField(
        label=_("Date"),
        required=False,
        widget=fields.Day.widget,
        help_text=_("When it was said. Leave it empty if that is not known."),
    )
    version = fields.text()


class ShowForm(Checked):
    edit = forms.IntegerField(required=False, min_value=1, max_value=limits.IMPORT_ROWS)
    show = forms.ChoiceField(required=False, choices=Result.choices)


class ActionForm(Checked):
    action = fields.one_of("start", "discard", "undo", "leave_out", "put_back")
    number = forms.IntegerField(required=False, min_value=1, max_value=limits.IMPORT_ROWS)
    reviewed = forms.BooleanField(required=False)
    version = fields.optional()
