from memoryconsole.tenants.tokens import keyed_digest


def key(name: str, prefix: str, version: int) -> str:
    """Return a keyed digest of allauth's cache key, which holds an address or an email's hash."""
    return keyed_digest("cache", f"{prefix}:{version}:{name}")
