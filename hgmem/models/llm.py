"""The optional LLM: any OpenAI-compatible server, or a plain function from a prompt to its reply."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec

from hgmem.errors import InputError, ModelError
from hgmem.text.unicode import encodable

if TYPE_CHECKING:
    import openai

T = TypeVar("T")

_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too (?:long|large|many tokens)", re.IGNORECASE)
_NO_SCHEMA = re.compile(r"response_format|json_schema", re.IGNORECASE)
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


class Prompt(NamedTuple):
    instructions: str
    data: str
    """Chat text, which stays apart from the instructions."""
    schema: Mapping[str, Any]
    """The JSON Schema of the reply."""

    def __str__(self) -> str:
        return f"{self.instructions}\n\n{self.data}"


class CallError(ModelError):
    """One call came to nothing."""

    def __init__(self, reason: str, detail: str = "", *, fatal: bool = False) -> None:
        super().__init__(f"The LLM's call failed: {reason}. {detail}".strip())
        self.reason, self.detail = reason, detail
        self.fatal = fatal
        """Other calls would fail in the same way."""


class LLM:
    """A model on an OpenAI-compatible server, such as OpenAI's own, Ollama, llama.cpp or vLLM.

    Args:
        model: Its name on the server.
        base_url: By default `OPENAI_BASE_URL`, or else OpenAI's.
        api_key: By default `OPENAI_API_KEY`. A local server needs none.
        timeout: Seconds to wait for a reply.
        max_retries: How often to try again after a rate limit, a time-out or a server's error.
        options: Sent with each request, such as `temperature=0`.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float = 300.0,
        max_retries: int = 3,
        **options: Any,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise InputError("Name the LLM's model, such as LLM('llama3.2', base_url='http://localhost:11434/v1').")
        self.name = model
        self._base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        self._key = (api_key or os.environ.get("OPENAI_API_KEY", "")).strip()
        if self._base_url and not self._base_url.startswith(("http://", "https://")):
            raise InputError("The LLM's base URL must start with http:// or https://, as in http://localhost:11434/v1.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The API key has characters that no key has. Copy it again.")
        self._timeout, self._max_retries, self._options = timeout, max_retries, options
        self._structured = True
        self._client: openai.OpenAI | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"LLM({self.name!r})"

    def _complete(self, prompt: Prompt) -> str:
        """The reply's text. Raises `ModelError`."""
        client = self._connected()
        import openai

        try:
            choice = self._request(client, prompt).choices[0]
            refused = choice.message.refusal or choice.finish_reason == "content_filter"
        except openai.OpenAIError as error:
            raise self._failure(error) from None  # a server may echo the key
        except (AttributeError, IndexError, TypeError, ValueError):
            raise CallError("not a chat completion", "Check the base URL, which often ends in /v1.") from None
        if refused:
            raise CallError("refused")
        if choice.finish_reason == "length":
            raise CallError("reply cut off", "Lower `call_tokens` (--call-tokens), or give the model more context.")
        return str(choice.message.content or "")

    def _connected(self) -> openai.OpenAI:
        try:
            import openai
        except ImportError:
            raise ModelError("An LLM needs the OpenAI client: pip install 'hgmem[llm]'.") from None
        if not self._key and not self._base_url:
            raise ModelError("The LLM has no key. Set OPENAI_API_KEY, or name a server with `base_url` (--base-url).")
        with self._lock:
            self._client = self._client or openai.OpenAI(
                base_url=self._base_url,
                api_key=self._key or "none",
                timeout=self._timeout,
                max_retries=self._max_retries,
            )
            return self._client

    def _request(self, client: openai.OpenAI, prompt: Prompt) -> Any:
        import openai

        messages = [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.data}]
        request: dict[str, Any] = {"model": self.name, "messages": messages, "extra_body": self._options}
        if self._structured:
            schema = {"name": "reply", "strict": True, "schema": prompt.schema}
            shape: Any = {"type": "json_schema", "json_schema": schema}
            try:
                return client.chat.completions.create(response_format=shape, **request)
            except openai.BadRequestError as error:
                if not _NO_SCHEMA.search(str(error)):
                    raise
                self._structured = False  # the instructions describe the reply too
        return client.chat.completions.create(**request)

    def _failure(self, error: Exception) -> CallError:
        import openai

        said = _CREDENTIALS.sub("", str(error).replace(self._key, "[key]") if self._key else str(error))[:300]
        if isinstance(error, openai.APITimeoutError):
            return CallError("timed out")
        if isinstance(error, openai.APIConnectionError):
            where = _CREDENTIALS.sub("", (self._base_url or "OpenAI").partition("?")[0])
            return CallError("server unreachable", f"Is the server at {where} running?", fatal=True)
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            return CallError("key refused", "Check `api_key` or OPENAI_API_KEY.", fatal=True)
        if isinstance(error, openai.NotFoundError):
            return CallError("model not found", f"Check the model's name and the base URL. {said}", fatal=True)
        if isinstance(error, openai.RateLimitError):
            return CallError("rate limited", f"Lower `concurrency` (--concurrency). {said}", fatal="quota" in said)
        if getattr(error, "status_code", 0) == 413 or _TOO_LONG.search(said):
            return CallError("prompt too long", "Lower `call_tokens` (--call-tokens), or give the model more context.")
        return CallError("server error", said)


Model = LLM | Callable[[str], str]


def checked(model: object) -> Model | None:
    if model is None or isinstance(model, LLM) or callable(model):
        return model
    raise InputError("llm must be an hgmem.LLM, such as LLM('gpt-4.1-mini'), or a function from a prompt to its reply.")


def name_of(model: Model) -> str:
    return model.name if isinstance(model, LLM) else getattr(model, "__name__", type(model).__name__)


def call(model: Model, prompt: Prompt, shape: type[T]) -> T:
    """The reply, which must be JSON of this shape."""
    if isinstance(model, LLM):
        reply = model._complete(prompt)
    else:
        try:
            reply = model(str(prompt))
        except Exception as error:  # only its kind, since its words may hold a key
            raise CallError(f"the function raised {type(error).__name__}") from error
    text = encodable(_THINKING.sub("", reply)) if isinstance(reply, str) else ""
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=shape, strict=False)
    except (msgspec.MsgspecError, RecursionError):
        raise CallError("bad JSON") from None


def object_of(**properties: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of an object, as strict structured output wants it."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(items: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def one_of(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


STRING, INTEGER = {"type": "string"}, {"type": "integer"}
