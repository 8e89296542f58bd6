"""A stand-in for every provider's API on loopback, so that real SDKs and CLIs run without a key."""

from contextlib import AbstractAsyncContextManager


def rehearsal_api() -> AbstractAsyncContextManager[str]:
    """Yield the URL for `ModelSpec.rehearsal_url`."""
    from askfirst.core.http_server import serve
    from askfirst.core.models.rehearsal.api import application

    return serve(application())
