"""LangChain and LangGraph: a middleware for `create_agent`, and a retriever."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from hgmem.integrations.binding import Binding, Settings, Turn, extra
from hgmem.memory import Memory

with extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain_core.callbacks import CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.messages import AnyMessage, SystemMessage
    from langchain_core.retrievers import BaseRetriever
    from langgraph.runtime import Runtime

_ROLES = {"human": "user", "ai": "assistant"}


class MemoryMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Adds the user's context to the system prompt, and stores each finished turn under its thread.

    `user_id` is a string, or a function of the `Runtime`.
    """

    def __init__(
        self, memory: Memory, user_id: str | Callable[[Runtime[Any]], str], **settings: Unpack[Settings]
    ) -> None:
        self._binding = Binding(memory, **settings)
        self._user = user_id if callable(user_id) else lambda _: user_id

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._informed(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._informed, request))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        turns = [Turn(one.id, _ROLES[one.type], str(one.text)) for one in _last_turn(state["messages"])]
        thread = runtime.execution_info.thread_id if runtime.execution_info else None
        self._binding.store(turns, self._user(runtime), str(thread or "langchain"))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _informed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        said = "\n".join(one.text for one in _last_turn(request.messages) if one.type == "human")
        if not (context := self._binding.context(said, self._user(request.runtime))):
            return request
        system = request.system_message or SystemMessage("")
        content: Any = system.content
        content = f"{content}\n\n{context}".lstrip() if isinstance(content, str) else [*content, _block(context)]
        return request.override(system_message=system.model_copy(update={"content": content}))


def _block(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _last_turn(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """What the user last said, and the replies. LangChain's summary of older turns only poses as the user's."""
    spoken = [one for one in messages if one.type in _ROLES and "lc_source" not in one.additional_kwargs]
    openings = [
        at for at, one in enumerate(spoken) if one.type == "human" and (at == 0 or spoken[at - 1].type != "human")
    ]
    return spoken[max(openings, default=0) :]


class MemoryRetriever(BaseRetriever):
    """A user's memories as documents. `search_kwargs` are the arguments of `Memory.search`."""

    memory: Memory
    user_id: str
    search_kwargs: dict[str, Any] = {}  # noqa: RUF012  # Pydantic copies it

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        return [
            Document(
                hit.text,
                id=hit.id,
                metadata={
                    **hit.metadata,
                    "layer": hit.layer,
                    "score": hit.score,
                    "at": hit.at and hit.at.isoformat(),
                    "speaker": hit.speaker,
                    "sources": list(hit.sources),
                },
            )
            for hit in self.memory.search(query, self.user_id, **self.search_kwargs)
        ]
