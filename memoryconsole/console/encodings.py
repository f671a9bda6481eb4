"""The field with which every form that reads a file asks for its encoding."""

from django import forms
from django.utils.translation import gettext_lazy as _

# What Windows, and so Excel, saves in each language. The commands take other names too.
CHOICES = [
    ("", _("UTF-8, or as the file is marked")),
    ("windows-1252", _("Western European (Windows-1252)")),
    ("macintosh", _("Western European (Mac Roman)")),
    ("windows-1250", _("Central European (Windows-1250)")),
    ("windows-1257", _("Baltic (Windows-1257)")),
    ("windows-1251", _("Cyrillic (Windows-1251)")),
    ("windows-1253", _("Greek (Windows-1253)")),
    ("windows-1254", _("Turkish (Windows-1254)")),
    ("windows-1255", _("Hebrew (Windows-1255)")),
    ("windows-1256", _("Arabic (Windows-1256)")),
    ("windows-874", _("Thai (Windows-874)")),
    ("windows-1258", _("Vietnamese (Windows-1258)")),
    ("gb18030", _("Simplified Chinese (GB18030, GBK)")),
    ("big5", _("Traditional Chinese (Big5)")),
    ("shift_jis", _("Japanese (Shift JIS)")),
    ("euc-kr", _("Korean (EUC-KR)")),
    ("utf-16le", _("UTF-16, little-endian")),
    ("utf-16be", _("UTF-16, big-endian")),
]


def encoding_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label=_("Encoding"),
        required=False,
        choices=CHOICES,
        help_text=_("Excel’s plain CSV has the encoding of the computer’s language."),
    )
