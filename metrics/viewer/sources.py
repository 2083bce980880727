"""Where a layer's data comes from. It is made when it is asked for, by the browser or for a page that holds it all."""

import base64
import hmac
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import deflate

from .payloads import Part, Payload

Producer = Callable[[Mapping[str, str]], Payload]
_SECRET = secrets.token_bytes(32)
_QUICKLY = 1  # A level of compression. Higher ones gain little on a scan's noise.


def digest(key: object) -> str:
    """The same for equal keys, and not to be guessed."""
    return hmac.new(_SECRET, repr(key).encode(errors="replace"), "sha256").hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Source:
    """The ``token`` must change whenever the data does. One of voxels also has its ``parts``, which can be cropped.

    It may outlive its page, so it should hold a way to get its data, not large data itself.
    """

    token: str
    produce: Producer
    parts: Callable[[], Sequence[Part]] | None = None

    @property
    def address(self) -> str:
        return f"segsight/data/{self.token}"


def enclosure(pieces: Iterable[bytes | memoryview], level: int = _QUICKLY) -> str:
    """As data goes with a scene, to spare the browser a request: gzip in Base64."""
    return base64.b64encode(deflate.gzip_compress(b"".join(pieces), level)).decode()
