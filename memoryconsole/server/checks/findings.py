from django.core import checks

Finding = checks.CheckMessage


def error(number: int, fault: str, remedy: str) -> Finding:
    return checks.Error(fault, hint=remedy, id=f"memoryconsole.E{number:03}")


def warning(number: int, fault: str, remedy: str) -> Finding:
    """For what is unsafe in some deployments, and we cannot tell which this is."""
    return checks.Warning(fault, hint=remedy, id=f"memoryconsole.W{number:03}")
