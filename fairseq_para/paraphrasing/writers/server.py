"""A model behind an OpenAI-compatible server as a writer."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from random import Random
from threading import Event
from urllib.parse import urlsplit

import openai

from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import EQUIVALENT
from fairseq_para.errors import CommandFailed, InputError, quoted
from fairseq_para.paraphrasing.writers.credentials import OPENAI_KEY, Origin, key_variable
from fairseq_para.paraphrasing.writers.interface import Round, Writer, Written
from fairseq_para.paraphrasing.writers.listing import Listing
from fairseq_para.paraphrasing.writers.prompts import (
    MAX_SENTENCE_CHARACTERS,
    Message,
    conversation,
    reframed,
    rewrite_in,
)
from fairseq_para.progress import counting, note
from fairseq_para.rewards.ranking import Draft

_RETRIES = 6  # The client waits longer each time, or as long as a rate limit asks.
_TIMEOUT_SECONDS = 180
_TEMPERATURE = 0.9
_MAX_TOKENS = 1024  # Room for the longest sentence, or for some thinking.
_PLAIN_REQUEST = Pair("The shop is open.", relation=EQUIVALENT)
_SEEDS = 2**31
_QUOTED_ERROR = 200  # Characters.


class _KeyOnlyClient(openai.OpenAI):
    """Its base takes headers from OPENAI_* variables, and has no switch to leave them all out."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        json = "application/json"
        plain = {"Accept": json, "Content-Type": json, "User-Agent": self.user_agent}
        return {**plain, **self.auth_headers}


class ServerWriter(Writer):
    samples, drafts_a_round = 6, 2  # Each may cost money, and a large model seldom needs more.

    def __init__(self, name: str, url: str, parallel: int) -> None:
        if not (url.startswith(("http://", "https://")) and Origin.of(url)):
            raise InputError("--url must be such as http://localhost:8000/v1")
        parts, self._variable = urlsplit(url), key_variable(url, os.environ)
        if "@" in parts.netloc or parts.query:  # Messages and records hold the address.
            raise InputError(f"--url takes no password or query; put the key in {self._variable}")
        self._name, self._url, self._parallel = name, url, parallel
        self._noted: set[str] = set()
        self.lines_at_once = 2 * parallel
        self._key = os.environ.get(self._variable, "").strip()
        client = openai.OpenAI if self._variable == OPENAI_KEY else _KeyOnlyClient
        self._client = client(
            base_url=url,
            api_key=self._key or "none",  # Local servers need none, but the client does.
            max_retries=_RETRIES,
            timeout=_TIMEOUT_SECONDS,
            # A redirect would take the sentences, and most headers, to an address nobody chose.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def identity(self) -> list[str]:
        return [self._url, self._name]

    def write(self, requests: Sequence[Pair], turn: Round) -> Written:
        return self._written(requests, turn, _TEMPERATURE)

    def likeliest(self, requests: Sequence[Pair]) -> Written:
        return self._written(requests, Round(0, 1), temperature=0)

    def lists(self, listings: Sequence[Listing], seed: int) -> Iterator[tuple[int, list[str]]]:
        def ask(listing: Listing) -> list[str]:
            messages = listing.whole_conversation()
            reply = self._whole_reply(messages, listing.given[0], _TEMPERATURE, seed)
            return listing.items_in(reply or "")

        pool = ThreadPoolExecutor(self._parallel)
        futures = {pool.submit(ask, listing): row for row, listing in enumerate(listings)}
        try:
            for future in as_completed(futures):
                if error := future.exception():
                    raise self._failure(error)
                yield futures[future], future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _written(self, requests: Sequence[Pair], turn: Round, temperature: float) -> Written:
        """Each draft is a request of its own, since many servers ignore `n`."""
        rows = [row for row, x in enumerate(requests) if len(x.source) <= MAX_SENTENCE_CHARACTERS]
        places = [(row, draft) for row in rows for draft in range(turn.drafts)]
        stopped, failure = Event(), None

        def ask(row: int, draft: int) -> str:
            seed = Random(f"{turn.seed} {turn.number} {draft}").randrange(_SEEDS)
            if stopped.is_set():
                return ""
            return self._rewrite(reframed(requests[row], turn.number), temperature, seed)

        pool = ThreadPoolExecutor(self._parallel)
        futures = [pool.submit(ask, *place) for place in places]
        try:
            with counting(len(futures), "draft") as advance:
                for future in as_completed(futures):
                    if (error := future.exception()) and not failure:
                        stopped.set()
                        failure = self._failure(error)
                    advance(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        drafts: list[list[Draft]] = [[] for _ in requests]
        for (row, _), future in zip(places, futures, strict=True):
            if not future.exception() and future.result():
                drafts[row].append(Draft(requests[row]._replace(target=future.result()), 0.0))
        return Written(drafts, failure)

    def _rewrite(self, request: Pair, temperature: float, seed: int) -> str:
        reply = self._whole_reply(conversation(request), request.source, temperature, seed)
        if reply is None:
            return ""
        if not (rewrite := rewrite_in(reply, request.source)):
            self._note("gave a reply that holds no single rewrite:", quoted(reply))
        return rewrite

    def _whole_reply(
        self, messages: list[Message], subject: str, temperature: float, seed: int
    ) -> str | None:
        """None for a refusal, or a reply that was cut off."""
        try:
            reply, ending = self._reply(messages, temperature, seed)
        except openai.BadRequestError as error:
            # This raises unless the subject is at fault.
            self._reply(conversation(_PLAIN_REQUEST), temperature, seed)
            self._note("refused", f"{quoted(subject)} ({self._cause(error)})")
            return None
        if ending in ("length", "content_filter"):
            self._note("cut off its reply to", quoted(subject))
            return None
        return reply

    def _reply(self, messages: list[Message], temperature: float, seed: int) -> tuple[str, str]:
        completion = self._client.chat.completions.create(
            model=self._name,
            messages=messages,
            temperature=temperature,
            max_tokens=_MAX_TOKENS,
            seed=seed,
        )
        return completion.choices[0].message.content or "", completion.choices[0].finish_reason

    def _note(self, event: str, detail: str) -> None:
        if event not in self._noted:
            self._noted.add(event)
            note(f"note: the server {event} {detail}; such drafts are left out")

    def _cause(self, error: BaseException) -> str:
        cause = str(error) if isinstance(error, openai.OpenAIError) else "no chat completion came"
        return self._shown(cause)

    def _shown(self, text: str) -> str:
        if self._key:  # Some servers repeat it.
            text = text.replace(self._key, "...")
        return " ".join(text.split())[:_QUOTED_ERROR]

    def _failure(self, error: BaseException) -> CommandFailed:
        return CommandFailed(f"{self._url} failed ({self._cause(error)}); {self._remedy(error)}")

    def _remedy(self, error: BaseException) -> str:
        if isinstance(error, openai.AuthenticationError):
            is_withheld = self._variable != OPENAI_KEY and os.environ.get(OPENAI_KEY)
            why = f", since {OPENAI_KEY} is not sent to it" if is_withheld else ""
            return f"set {self._variable} to this server's key{why}"
        if isinstance(error, openai.APIStatusError) and error.response.has_redirect_location:
            place = self._shown(error.response.headers["Location"])
            return f"it redirects to {place}, which is not followed; correct --url"
        return (
            f"check --url (most end in /v1), the model's name and {self._variable}, or lower "
            "--parallel"
        )
