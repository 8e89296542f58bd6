"""A stand-in for every provider's API on loopback, so that the real SDKs run without a key."""

from askfirst.core.models.rehearsal.api import rehearsal_api

__all__ = ["rehearsal_api"]
