from datetime import datetime, timedelta, timezone

from memoryconsole.text.values import Said

# A Thursday where it was sent, and already Friday in UTC.
AT = datetime(2026, 3, 5, 22, tzinfo=timezone(timedelta(hours=-5)))


def said(text, number=1, role="user", name="", at=AT):
    return Said(number=number, role=role, name=name, text=text, at=at)


def statement(quote, content, **fields):
    usual = {"number": 1, "kind": "fact", "importance": 0.5, "topics": []}
    return {**usual, "quote": quote, "content": content, **fields}


def line(text, **fields):
    return {"number": 1, "section": "facts", "weight": 0.5, "text": text, **fields}
