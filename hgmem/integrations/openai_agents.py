"""The OpenAI Agents SDK: long-term memory around any `Session`."""

from __future__ import annotations

import asyncio
import itertools
import uuid
from typing import Any, Unpack

from hgmem.integrations.binding import Binding, Settings, Turn, extra
from hgmem.memory import Memory

with extra("openai_agents"):
    from agents import Session, TResponseInputItem
    from agents.models.fake_id import FAKE_RESPONSES_ID
    from agents.run import CallModelData, ModelInputData

_UNANSWERED = 50  # the most messages of the user's in a row that are stored


class MemorySession:
    """The wrapped session keeps the history, tool calls and all. Clearing it leaves the long-term memory.

    Pass `recall` as the run's `call_model_input_filter` to add the user's context to the instructions.
    """

    def __init__(self, session: Session, memory: Memory, user_id: str, **settings: Unpack[Settings]) -> None:
        self._session, self._binding, self._user_id = session, Binding(memory, **settings), user_id
        self._recalled: tuple[str, str] | None = None
        self.session_id, self.session_settings = session.session_id, getattr(session, "session_settings", None)
        self.get_items, self.pop_item, self.clear_session = session.get_items, session.pop_item, session.clear_session

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_session"), name)

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Any = None) -> None:
        """The user's words wait in the session until the model has answered, or they would be their own context."""
        scope = {} if wrapper is None else {"wrapper": wrapper}
        answered = items[: len(items) - len(_unanswered(items))]
        waiting = _unanswered(await self._session.get_items(_UNANSWERED, **scope)) if answered else []
        await self._session.add_items(items, **scope)
        spoken: list[Any] = [item for item in (*waiting, *answered) if item.get("role") in ("user", "assistant")]
        if turns := [Turn(_id(item), item["role"], _text(item)) for item in spoken]:
            await asyncio.to_thread(self._binding.store, turns, self._user_id, self.session_id)

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        items, instructions = call.model_data.input, call.model_data.instructions
        said = next((_text(item) for item in reversed(items) if item.get("role") == "user"), "")
        if _unanswered(items) or not self._recalled or self._recalled[0] != said:  # else a later step of one turn
            self._recalled = said, await asyncio.to_thread(self._binding.context, said, self._user_id)
        return ModelInputData(items, "\n\n".join(filter(None, (instructions, self._recalled[1]))) or None)


def _unanswered(items: list[Any]) -> list[Any]:
    """The input at the end of a history, which the model has yet to see."""
    given = itertools.takewhile(lambda item: item.get("role") in ("user", "system", "developer"), reversed(items))
    return list(given)[::-1]


def _id(item: Any) -> str:
    """A user's item seldom has one, and over Chat Completions all replies share a placeholder."""
    return str(item["id"]) if item.get("id") not in (None, FAKE_RESPONSES_ID) else uuid.uuid4().hex


def _text(item: Any) -> str:
    content = item.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)
