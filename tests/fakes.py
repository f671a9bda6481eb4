"""Credentials and numbers that look real, assembled at run time so that none stands in a file."""

import base64
import json
import random
import string

from stdnum import iban, luhn

MIXED = string.ascii_letters + string.digits


def noise(length, alphabet=MIXED, seed=0):
    return "".join(random.Random(f"{length}{seed}").choices(alphabet, k=length))


def password(seed=0):
    return noise(6, string.ascii_lowercase, seed).title() + "7!" + noise(3, seed=seed)


def github_token():
    return "gh" + "p_" + noise(36)


def aws_key():
    return "AK" + "IA" + noise(16, string.ascii_uppercase + string.digits)


def jwt():
    parts = [{"alg": "HS256", "typ": "JWT"}, {"sub": noise(12)}]
    encoded = [base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip("=") for p in parts]
    return ".".join([*encoded, noise(43)])


def private_key():
    edge = "-----{} RSA " + "PRIVATE" + " KEY-----"
    return "\n".join([edge.format("BEGIN"), noise(64), noise(64, seed=1), edge.format("END")])


def card(prefix="4", length=16, gap="", seed=0):
    body = prefix + noise(length - len(prefix) - 1, string.digits, seed)
    number = body + luhn.calc_check_digit(body)
    return gap.join(number[at : at + 4] for at in range(0, length, 4))


def bank_account(gap=""):
    body = noise(18, string.digits)
    return iban.format(f"DE{iban.calc_check_digits(f'DE00{body}')}{body}", separator=gap)


def ssn():
    return "-".join(["5" + noise(2, "123456"), noise(2, "1234", 1), noise(4, "123456789")])


def word_password(seed=0):
    words = ["otter", "lamp", "purple", "maple", "falcon", "river", "cactus", "violin"]
    return "".join(random.Random(seed).sample(words, 2))


def provider_key(seed=0):
    prefixes = ["sk" + "-proj-", "sk" + "-ant-api03-", "sk" + "_live_", "AI" + "za", "hf" + "_"]
    return prefixes[seed % len(prefixes)] + noise(40, seed=seed)


def hex_key(seed=0):
    return noise(32, "0123456789abcdef", seed)


def passport(seed=0):
    return "C" + noise(8, string.digits, seed)


def weak_password(seed=0):
    """A word and a few digits, as many people choose."""
    pick = random.Random(seed).choice
    return pick(["soleil", "Tiger", "luna", "Kaffee", "sakura"]) + pick(["7", "99", "123", "2024"])
