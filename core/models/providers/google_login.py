"""Converts a failed Google login, which Vertex AI needs, to a ProviderError."""

from google.auth.exceptions import GoogleAuthError, TransportError

from askfirst.core.models.backend import ProviderError


def login_error(error: GoogleAuthError) -> ProviderError:
    if isinstance(error, TransportError) or error.retryable:
        return ProviderError(None, f"Google's login service did not answer ({error})")
    return ProviderError(
        401, f"no usable Google login; run `gcloud auth application-default login` ({error})"
    )
