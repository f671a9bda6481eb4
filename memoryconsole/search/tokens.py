import re

PIECE = re.compile(r"[A-Za-z]{1,4}|[0-9]{1,3}|\S")


def estimate(text: str) -> int:
    """Count tokens without knowing the model, erring on the high side for ordinary prose."""
    return len(PIECE.findall(text))
