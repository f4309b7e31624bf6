"""Which credentials a server may be sent. OpenAI's never go to a server that was only named."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

OWN_KEY = "FAIRSEQ_PARA_API_KEY"
OPENAI_KEY = "OPENAI_API_KEY"
_PAIRED_URL = "OPENAI_BASE_URL"
_OPENAI_HOST = re.compile(r"([a-z0-9-]+\.)?api\.openai\.com")  # Each region has a prefix.
_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> "Origin | None":
        """None for what is no web address."""
        try:
            parts = urlsplit(url)
            port = _PORTS[parts.scheme] if parts.port is None else parts.port
        except (KeyError, ValueError):
            return None
        return cls(parts.scheme, parts.hostname, port) if parts.hostname else None

    def is_openai(self) -> bool:
        return (self.scheme, self.port) == ("https", 443) and bool(
            _OPENAI_HOST.fullmatch(self.host)
        )


def key_variable(url: str, environment: Mapping[str, str]) -> str:
    """The rest of OpenAI's credentials go only where `OPENAI_KEY` goes."""
    origin, paired = Origin.of(url), Origin.of(environment.get(_PAIRED_URL, ""))
    return OPENAI_KEY if origin and (origin.is_openai() or origin == paired) else OWN_KEY
