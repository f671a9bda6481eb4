"""Where an installation keeps its files. Settings import this, so it must not import Django."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

DATABASE = "memoryconsole"
APP_ROLE = "memoryconsole_app"
OWNER_ROLE = "memoryconsole_owner"
# Nothing that serves may hold these.
STRONGER_ROLES = ("DATABASE_OWNER_URL", "DATABASE_ADMIN_URL")

# A unix socket's path ends at 103 bytes on macOS and 107 on Linux; ours add up to 25.
LONGEST_SOCKET_FOLDER = 75


def is_root() -> bool:
    return os.geteuid() == 0


def make_folder(path: Path, mode: int) -> Path:
    """Create a folder with exactly this mode, whatever the umask."""
    if not path.parent.exists():
        make_folder(path.parent, 0o755)
    path.mkdir(mode, exist_ok=True)
    path.chmod(mode)
    return path


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        # PostgreSQL will not run as root, and no other account can enter root's own folder.
        default = "/var/lib/memoryconsole" if is_root() else platformdirs.user_data_dir(DATABASE)
        return cls(Path(os.environ.get("MEMORYCONSOLE_HOME") or default).expanduser().resolve())

    def create(self) -> None:
        make_folder(self.path, 0o711 if is_root() else 0o700)

    def folder(self, name: str) -> Path:
        self.create()
        return make_folder(self.path / name, 0o700)

    @property
    def cache(self) -> Path:
        """Return the folder of downloads, which hold no user data and are shared between homes."""
        if chosen := os.environ.get("MEMORYCONSOLE_CACHE"):
            return Path(chosen).expanduser().resolve()
        if is_root():
            return Path("/var/cache/memoryconsole")
        if not os.access(Path.home(), os.W_OK):  # a service account
            return self.path / "cache"
        return platformdirs.user_cache_path(DATABASE)

    @property
    def sockets(self) -> Path:
        inside = self.path / "sockets"
        # The path also goes into a URL and into PostgreSQL's comma-separated setting.
        plain = all(char.isalnum() or char in "/._-" for char in str(inside))
        if plain and len(bytes(inside)) <= LONGEST_SOCKET_FOLDER:
            return inside
        return Path("/tmp") / f"memoryconsole-{hashlib.sha256(bytes(self.path)).hexdigest()[:16]}"

    @property
    def valkey_socket(self) -> Path:
        return self.sockets / "valkey" / "valkey.sock"

    def socket_folder(self, name: str) -> Path:
        self.create()
        with suppress(FileExistsError):
            self.sockets.mkdir(0o700)
        if self.sockets.lstat().st_uid != os.geteuid():
            raise PermissionError(f"{self.sockets} belongs to another user. Remove it.")
        make_folder(self.sockets, 0o711)
        return make_folder(self.sockets / name, 0o700)

    def secret(self, name: str) -> str:
        """Read a secret, making it first if this is the first run."""
        path = self.path / name
        if not path.exists():
            self.create()
            with tempfile.NamedTemporaryFile("w", dir=self.path) as draft:
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):  # another process got there first
                    os.link(draft.name, path)
        return path.read_text().strip()

    @property
    def url(self) -> str:
        """Return where `serve` last listened, for commands that print links."""
        with suppress(FileNotFoundError):
            return (self.path / "run" / "url").read_text()
        return "http://127.0.0.1:8000"

    def record_url(self, url: str) -> None:
        (self.folder("run") / "url").write_text(url)
