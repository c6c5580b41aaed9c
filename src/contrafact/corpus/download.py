"""HTTP downloads of small files with known checksums, retried after transient failures."""

import time
from hashlib import sha256
from typing import override

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader

from contrafact.support.progress import notify

_TIMEOUT_SECONDS = 20.0
_BACKOFF_SECONDS = 1.0
_MAX_RETRY_AFTER_SECONDS = 120
_MAX_STATUS_RETRY_COUNT = 6
#: Lower than the limit for statuses, so that a machine with no network fails in seconds.
_MAX_TRANSPORT_RETRY_COUNT = 3
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


class DownloadError(Exception):
    """A download failed permanently, or its retries ran out. The message gives the cause."""


class _ReportingRetry(Retry):
    """A retry policy that reports its delays, and treats a malformed `Retry-After` as absent."""

    @override
    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return super().parse_retry_after(retry_after)
        except InvalidHeader:
            return 0

    @override
    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response and (delay := self.get_retry_after(response) or self.get_backoff_time()):
            notify(f"The server returned HTTP {response.status}. Retrying in {delay:.0f} s.")
        super().sleep(response)


def create_session() -> requests.Session:
    """Return a session that retries with exponential backoff and honours `Retry-After`."""
    retry = _ReportingRetry(
        total=_MAX_STATUS_RETRY_COUNT,
        connect=_MAX_TRANSPORT_RETRY_COUNT,
        read=_MAX_TRANSPORT_RETRY_COUNT,
        other=_MAX_TRANSPORT_RETRY_COUNT,
        status_forcelist=_TRANSIENT_STATUSES,
        backoff_factor=_BACKOFF_SECONDS,
        retry_after_max=_MAX_RETRY_AFTER_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    for prefix in ("http://", "https://"):
        session.mount(prefix, HTTPAdapter(max_retries=retry))
    return session


def fetch_content(session: requests.Session, url: str, expected_sha256: str) -> bytes:
    """Return the body of `url`, whose SHA-256 is `expected_sha256`, or raise `DownloadError`.

    The session retries until the headers arrive. A stalled, truncated or corrupt body is
    requested again here.
    """
    for attempt_index in range(_MAX_TRANSPORT_RETRY_COUNT + 1):
        time.sleep(_BACKOFF_SECONDS * attempt_index)
        with _open_response(session, url) as response:
            if not response.ok:
                raise DownloadError(f"the server returned HTTP {response.status_code}")
            try:
                if sha256(response.content).hexdigest() == expected_sha256:
                    return response.content
                cause = "its SHA-256 checksum is not the pinned one"
            except requests.RequestException:
                cause = "the response was truncated or timed out"
    raise DownloadError(cause)


def _open_response(session: requests.Session, url: str) -> requests.Response:
    try:
        return session.get(url, timeout=_TIMEOUT_SECONDS, stream=True)
    except ValueError as error:
        raise DownloadError("the URL is invalid") from error
    except requests.exceptions.SSLError as error:
        raise DownloadError("the TLS handshake or certificate check failed") from error
    except OSError as error:
        raise DownloadError("the connection failed or timed out") from error
