"""Django's own command, held to the files whose words people see."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.commands import makemessages

SOURCES = (settings.LOCALE_PATHS[0] / "sources.txt").read_text().splitlines()


class Command(makemessages.Command):
    # A guessed translation would pass for a real one.
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def find_files(self, root: str) -> list[Any]:
        found = (path for top in ("memoryconsole", "templates") for path in Path(top).rglob("*.*"))
        listed = (p for p in found if any(fnmatchcase(p.as_posix(), each) for each in SOURCES))
        return [
            self.translatable_file_class(str(path.parent), path.name, self.default_locale_path)
            for path in sorted(listed)
            if path.suffix in self.extensions
        ]
