"""http(s), the only network protocol that reading speaks itself."""

import http.client
import shutil
import socket
import urllib.error
import urllib.request
from typing import IO
from urllib.parse import quote

import tenacity

from owl2vec_spark.ontology.document import Unreadable
from owl2vec_spark.progress import log

# For connecting, and for each wait for more bytes.
TIMEOUT_SECONDS = 60.0
ATTEMPTS = 4
# Doubled after each attempt.
FIRST_PAUSE_SECONDS = 0.5
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# Many ontology IRIs answer with a web page unless asked for RDF.
_ACCEPT = "application/rdf+xml, text/turtle;q=0.9, application/owl+xml;q=0.8, */*;q=0.1"


def download(url: str, body: IO[bytes]) -> None:
    """Write the whole body at a URL to a file, trying again after a failure that may pass."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS),
        before_sleep=lambda _: log.info("The download failed. Trying again."),
        reraise=True,
    )
    try:
        retrying(_attempt, url, body)
    except urllib.error.HTTPError as error:
        reason = str(error.reason).splitlines()[0] if error.reason else ""
        raise Unreadable(f"the server answered {error.code} {reason}") from error
    except http.client.IncompleteRead as error:
        raise Unreadable(f"the download was cut off after {body.tell():,} bytes") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            cause = f"no answer within {TIMEOUT_SECONDS:g} seconds"
        raise Unreadable(f"the download failed: {cause}") from error


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, urllib.error.HTTPError):
        return error.code in _PASSING_STATUSES
    cause = getattr(error, "reason", error)
    if isinstance(cause, socket.gaierror):
        return cause.errno == socket.EAI_AGAIN
    return isinstance(cause, ConnectionError | TimeoutError | http.client.IncompleteRead)


def _attempt(url: str, body: IO[bytes]) -> None:
    """Redirects are followed, to http(s) only."""
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler,
        urllib.request.HTTPHandler,
        urllib.request.HTTPSHandler,
        urllib.request.HTTPRedirectHandler,
        urllib.request.HTTPDefaultErrorHandler,
        urllib.request.HTTPErrorProcessor,
        urllib.request.UnknownHandler,
    ):
        opener.add_handler(handler())
    opener.addheaders = [("Accept", _ACCEPT), ("User-Agent", "owl2vec-spark")]
    body.seek(0)
    body.truncate()
    with opener.open(quote(url, "%/:?#[]@!$&'()*+,;="), timeout=TIMEOUT_SECONDS) as response:
        shutil.copyfileobj(response, body, 2**20)
        if response.length:
            raise http.client.IncompleteRead(b"")
    body.flush()
