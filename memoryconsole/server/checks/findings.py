from django.core import checks

Finding = checks.CheckMessage


def error(number: int, fault: str, remedy: str) -> Finding:
    return checks.Error(fault, hint=remedy, id=f"memoryconsole.E{number:03}")


def warning(number: int, fault: str, remedy: str) -> Finding:
    """Return a warning, for what is unsafe only in some deployments."""
    return checks.Warning(fault, hint=remedy, id=f"memoryconsole.W{number:03}")
