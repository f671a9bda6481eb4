import base64
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP


def code_for(key, seconds_ahead=0):
    """What an authenticator app shows."""
    app = TOTP(base64.b32decode(key), 6, SHA1(), 30)
    return app.generate(time.time() + seconds_ahead).decode()
