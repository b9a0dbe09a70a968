"""The client id of the pool's session on the broker.

Access rules do not cover client ids: any login that knows this one can take the session over, or clear it.
"""

import hashlib
from urllib.parse import unquote, urlsplit

from flowhand.settings import Settings


def public_id(settings: Settings) -> str:
    return f"{settings.topic_prefix}-ingress"


def private_id(settings: Settings) -> str | None:
    """Made from the workers' own login, so that it outlasts an emptied Redis. None if they have no login."""
    key_file = settings.mqtt_key_file or settings.mqtt_cert_file
    secret = unquote(urlsplit(settings.mqtt_url).password or "").encode()
    if not (secret := secret or (key_file.read_bytes() if key_file else b"")):
        return None
    # The broker logs the id, which must be no quick test of a guessed password.
    digest = hashlib.pbkdf2_hmac("sha256", secret, public_id(settings).encode(), 100_000)
    return f"flowhand-{digest.hex()[:14]}"  # A broker need not take more than 23 characters.
