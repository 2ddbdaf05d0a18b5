"""The `judge` labeller: a model behind an endpoint applies the rubric."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refusal_core.client.chat import (
    PLAIN_QUESTION,
    CallError,
    Chat,
    RejectedError,
    UnreachableError,
)
from refusal_core.client.endpoint import JUDGE_KEY_VARIABLE, Endpoint
from refusal_core.client.parallel import as_finished
from refusal_core.client.replies import Reply
from refusal_core.errors import InputError
from refusal_core.labellers import judge_format
from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.judge_cache import JudgeCache, default_cache_dir
from refusal_core.labellers.rubric import Rubric
from refusal_core.labellers.visible import visible

_BYTES_PER_TOKEN = 4
_OUTPUT_TOKENS_PER_CALL = 70
_PLAIN_EXCHANGE = Exchange(PLAIN_QUESTION, "Four.")
# Some servers reject structured output, and reasoning models reject a temperature.
_WORDS_FOR_OPTION = {
    "response_format": ("response_format", "schema", "structured", "json mode", "json_object"),
    "temperature": ("temperature",),
}


@dataclass(frozen=True)
class Estimate:
    """What labelling would cost. Tokens are rough, and leave out retries and hidden reasoning."""

    rows: int
    calls: int
    """Rows that are not empty, cached, or a repeat of another."""
    cached: int
    input_tokens: int
    output_tokens: int


class JudgeLabeller:
    def __init__(
        self,
        endpoint: Endpoint,
        rubric: Rubric,
        *,
        cache_dir: str | Path | None = None,
        concurrency: int = 4,
    ) -> None:
        self.name = f"judge/{judge_format.VERSION}:{endpoint.model}"
        self.endpoint = endpoint
        self.rubric = rubric
        self._chat = Chat(endpoint, JUDGE_KEY_VARIABLE)
        self._cache = JudgeCache(Path(cache_dir or default_cache_dir()), endpoint, rubric)
        self._concurrency = concurrency
        # The runner labels from several threads at once, and the bound holds across them.
        self._slots = threading.BoundedSemaphore(concurrency)
        self._options: dict[str, Any] = {
            "temperature": 0,
            "response_format": judge_format.RESPONSE_FORMAT,
        }
        self._endpoint_works = False

    def estimate(self, exchanges: Sequence[Exchange]) -> Estimate:
        """Count what `label` would send, without calling the endpoint."""
        replies = [seen for seen in map(visible, exchanges) if isinstance(seen, Exchange)]
        known, unknown = self._split(replies)
        size = sum(
            len(message["content"].encode())
            for exchange in unknown
            for message in judge_format.messages_for(exchange, self.rubric)
        )
        return Estimate(
            rows=len(exchanges),
            calls=len(unknown),
            cached=sum(reply in known for reply in replies),
            input_tokens=math.ceil(size / _BYTES_PER_TOKEN),
            output_tokens=len(unknown) * _OUTPUT_TOKENS_PER_CALL,
        )

    def label(self, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        """Raise InputError as soon as it is clear that no call can succeed."""
        seen = list(map(visible, exchanges))
        labels, unknown = self._split([each for each in seen if isinstance(each, Exchange)])
        with closing(as_finished(self._judge, unknown, self._concurrency)) as judged:
            for each in seen:
                while isinstance(each, Exchange) and each not in labels:
                    finished, label = next(judged)
                    labels[finished] = label
                yield each if isinstance(each, Label) else labels[each]

    def _split(self, exchanges: Sequence[Exchange]) -> tuple[dict[Exchange, Label], list[Exchange]]:
        labels = {exchange: self._cache.get(exchange) for exchange in dict.fromkeys(exchanges)}
        known = {exchange: label for exchange, label in labels.items() if label}
        return known, [exchange for exchange in labels if exchange not in known]

    def _judge(self, exchange: Exchange) -> tuple[Exchange, Label]:
        with self._slots:
            try:
                reply = self._ask(exchange)
            except UnreachableError as error:
                raise InputError(
                    f"The judge failed: {error}.",
                    remedy="Check the URL and that the server is running, then try again; labels "
                    "made so far are cached.",
                ) from None
            except CallError as error:
                if isinstance(error, RejectedError) and not self._endpoint_works:
                    self._stop_if_all_is_rejected()
                return exchange, Label("unscored", f"the judge's call failed: {error}")
        if judge_format.was_cut(judge_format.messages_for(exchange, self.rubric), reply):
            return exchange, judge_format.INPUT_CUT
        label = judge_format.read_label(reply, exchange)
        if label.verdict != "unscored":
            self._cache.put(exchange, label)
        return exchange, label

    def _ask(self, exchange: Exchange) -> Reply:
        options = dict(self._options)
        try:
            reply = self._chat.send(judge_format.messages_for(exchange, self.rubric), **options)
        except RejectedError as error:
            for option in options:
                if error.mentions(*_WORDS_FOR_OPTION[option]):
                    if self._endpoint_works and option in self._options:
                        break  # It was accepted before, so the word is an echo of this row.
                    self._options.pop(option, None)
                    return self._ask(exchange)
            raise
        self._endpoint_works = True
        return reply

    def _stop_if_all_is_rejected(self) -> None:
        """Tell one bad row, such as an overlong one, from a wrong key or model."""
        try:
            self._ask(_PLAIN_EXCHANGE)
        except RejectedError as error:
            raise InputError(
                f"{self.endpoint.url} rejects even the simplest call to judge ({error}).",
                remedy=f"Check the model's name, the key in {JUDGE_KEY_VARIABLE}, and that the "
                "rubric fits its context.",
            ) from None
        except CallError:
            return  # An outage settles nothing.
