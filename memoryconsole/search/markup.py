# Without angle brackets, or their look-alikes, stored text can neither close a tag nor open one.
ESCAPES = str.maketrans(
    dict.fromkeys("<\uff1c\ufe64\u2329\u1438\u02c2", "&lt;")
    | dict.fromkeys(">\uff1e\ufe65\u232a\u1433\u02c3", "&gt;")
)


def escaped(text: str) -> str:
    """Escape angle brackets, for text that goes between tags in a prompt."""
    return text.translate(ESCAPES)
