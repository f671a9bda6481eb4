import io
import json
import re
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from memoryconsole.imports import checks
from memoryconsole.imports.entries import Options
from memoryconsole.imports.files import File
from tests.support import Person, as_owner, run_jobs


def read(data, *, name="pasted", subject="mira", **options):
    data = data if isinstance(data, str | bytes) else json.dumps(data)
    file = File.of(name, data.encode() if isinstance(data, str) else data)
    return checks.read([file], Options(subject=subject, **options))


def taken(reading):
    return [
        each.text for each in reading.entries if not (each.skipped or each.fault or each.left_out)
    ]


def send(visitor, text="", *, name="", **fields):
    """Pasted, or as a file if it has a name."""
    if name:
        fields["file"] = SimpleUploadedFile(name, text.encode() if isinstance(text, str) else text)
    path = "/me/imports" if isinstance(visitor, Person) else "/staff/imports"
    return visitor.post(path, {"text": "" if name else text, **fields})


def preview(visitor, text, **fields):
    """Returns the address of its page."""
    response = send(visitor, text, **fields)
    assert response.status_code == 302, response.text
    run_jobs()
    return response["Location"]


def act(visitor, path, action, **fields):
    page = visitor.submit(path, action=action, **fields)
    run_jobs()
    return page


def bring(visitor, text, **fields):
    path = preview(visitor, text, **fields)
    act(visitor, path, "start")
    return path


def rows(visitor, path, **query):
    """Each row of the page, as its words."""
    found = re.findall(r'<li class="row" id.*?>(.*?)</li>', visitor.page(path, **query), re.DOTALL)
    return [" ".join(strip_tags(each.replace("><", "> <")).split()) for each in found]


def results():
    """Those of the latest upload."""
    latest = "SELECT id FROM transfer_import ORDER BY created_at DESC LIMIT 1"
    sql = f"SELECT result FROM transfer_row WHERE upload_id = ({latest}) ORDER BY number"
    return [result for (result,) in as_owner(sql)]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()
