"""The ledger in S3. It is a separate module because it needs the `s3` extra."""

from typing import Any

from django.core.files.base import ContentFile, File

from memoryconsole.ledger.storage import LedgerFault, as_ledger_fault

try:
    from boto3.exceptions import Boto3Error
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
    from storages.backends.s3 import S3Storage
except ImportError as error:
    raise LedgerFault("A ledger in S3 needs the extra: pip install 'memoryconsole[s3]'.") from error

# boto3 raises ValueError for an endpoint that is not a URL.
ERRORS = (Boto3Error, BotoCoreError, ClientError, OSError, ValueError)


class Bucket(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        # A withdrawal holds its locks while its entry is sent; boto3 would wait for minutes.
        config = Config(
            connect_timeout=3, read_timeout=10, retries={"mode": "standard", "max_attempts": 2}
        )
        super().__init__(client_config=config, **options)

    @as_ledger_fault(*ERRORS)
    def _save(self, name: str, content: "File[Any]") -> str:
        return str(super()._save(name, content))

    @as_ledger_fault(*ERRORS)
    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        with super()._open(name, mode) as file:
            return ContentFile(file.read())

    @as_ledger_fault(*ERRORS)
    def delete(self, name: str) -> None:
        super().delete(name)

    @as_ledger_fault(*ERRORS)
    def exists(self, name: str) -> bool:
        return bool(super().exists(name))

    @as_ledger_fault(*ERRORS)
    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        folders, files = super().listdir(name)
        return folders, files
