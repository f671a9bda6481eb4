from functools import partial
from typing import IO, Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.encodings import encoding_field
from memoryconsole.console.forms import Checked
from memoryconsole.imports.entries import DateOrder, Format, Options
from memoryconsole.imports.files import File
from memoryconsole.imports.models import Result
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Problem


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
        help_text=_("An export from ChatGPT or Claude, as its ZIP or as the file inside."),
    )
    dates = forms.ChoiceField(
        label=_("Dates such as 01/02/2025"),
        required=False,
        choices=[("", _("Work it out from the others")), *DateOrder.choices],
    )
    encoding = encoding_field()

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "text" in given and bool(given["text"].strip()) == bool(given["file"]):
            raise forms.ValidationError(_("Either paste the memories or choose a file."))
        return given

    @property
    def brought(self) -> list[File]:
        files: list[File] = self.cleaned_data["file"]
        # With a byte-order mark, so that an encoding chosen for a file does not apply to it.
        return files or [File.of("pasted", self.cleaned_data["text"].encode("utf-8-sig"))]

    @property
    def options(self) -> Options:
        return Options(**{k: v for k, v in self.cleaned_data.items() if k not in ("text", "file")})

    def refuse(self, problem: Problem) -> None:
        field = problem.field if problem.field in self.fields else None
        self.add_error(field, problem.detail)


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
    subject = forms.CharField(
        label=_("Subject id"),
        required=False,
        max_length=limits.NAME_CHARS,
        help_text=_("Whose memories these are. Leave it empty if the file says."),
    )
    scope = forms.CharField(
        label=_("Scope"),
        required=False,
        max_length=limits.NAME_CHARS,
        help_text=_("Such as team:support. With no subject, the memories are shared."),
    )
    subject_column = forms.CharField(
        label=_("Column that names the person"),
        required=False,
        max_length=limits.NAME_CHARS,
        help_text=_("For CSV and JSON, unless it is subject or user_id."),
    )
    subject_label = forms.IntegerField(
        label=_("Namespace label that names the person"),
        required=False,
        min_value=0,
        max_value=99,
        help_text=_("For LangGraph. In (memories, ada) it is 2. Give 0 for none."),
    )
    documents = forms.BooleanField(
        label=_("Keep every LangGraph item as a document, for its store to read"), required=False
    )
    format = forms.ChoiceField(
        label=_("Format"), required=False, choices=[("", _("Work it out")), *Format.choices]
    )


class ShowForm(Checked):
    show = forms.ChoiceField(required=False, choices=Result.choices)


class ActionForm(Checked):
    action = forms.ChoiceField(
        choices=[(each, each) for each in ("start", "discard", "undo", "leave_out", "put_back")]
    )
    number = forms.IntegerField(required=False, min_value=1, max_value=limits.IMPORT_ROWS)
    reviewed = forms.BooleanField(required=False)
