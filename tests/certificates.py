"""Certificates for servers on loopback, from authorities that are made for the test."""

import ssl
from datetime import UTC, datetime

import trustme

# What is wrong with a certificate, in OpenSSL's words.
FAULTS = {
    "untrusted": "unable to get local issuer certificate",
    "wrong name": "mismatch",
    "expired": "has expired",
}


class Authority:
    def __init__(self, folder):
        self.folder, self.ca, self.file = folder, trustme.CA(), str(folder / "authority.pem")
        self.ca.cert_pem.write_to_path(self.file)

    def issue(self, fault=None, *, name="127.0.0.1"):
        """A file with a key and its certificate, which has one of `FAULTS` or none."""
        issuer = trustme.CA() if fault == "untrusted" else self.ca
        end = datetime(2020, 1, 1, tzinfo=UTC) if fault == "expired" else None
        made = issuer.issue_cert("other.test" if fault == "wrong name" else name, not_after=end)
        file = str(self.folder / f"{fault or name}.pem")
        made.private_key_and_cert_chain_pem.write_to_path(file)
        return file

    def server_context(self, fault=None, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue(fault, **options))
        return context
