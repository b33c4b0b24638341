"""Signing in to Amazon MSK with IAM, which takes a callback and so can't be done by librdkafka's settings."""

from functools import cache
from typing import Any

from clickmine.model.errors import ClickmineError


@cache
def msk_sign_in(region: str) -> dict[str, Any]:
    """Client settings. Raises ClickmineError if no token can be had."""
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    except ImportError:
        raise ClickmineError("--msk-iam needs AWS's signer; run pip install 'clickmine[msk]'") from None

    def sign(_: object) -> tuple[str, float]:
        token, expiry_ms = MSKAuthTokenProvider.generate_auth_token(region)
        return token, expiry_ms / 1000

    try:
        sign(None)  # the client would hide the cause
    except Exception as error:
        raise ClickmineError(
            f"can't sign in to MSK ({type(error).__name__}: {error}); give this process AWS credentials, "
            "by a role, a profile or AWS_ACCESS_KEY_ID"
        ) from None
    return {"security.protocol": "SASL_SSL", "sasl.mechanism": "OAUTHBEARER", "oauth_cb": sign}
