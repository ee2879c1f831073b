"""Pydantic AI: a capability."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

from hgmem.errors import InputError
from hgmem.integrations.binding import Binding, Settings, Turn, extra
from hgmem.memory import Memory

with extra("pydantic_ai"):
    from pydantic_ai import AgentRunResult, RunContext
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextContent, UserPromptPart
    from pydantic_ai.models import ModelRequestContext


class MemoryCapability(AbstractCapability[Any]):
    """Sends the user's context ahead of their prompt, and stores each finished run under its conversation.

    `user_id` is a string, or a function of the `RunContext`. By default it is the run's own `user_id`.
    """

    def __init__(
        self,
        memory: Memory,
        user_id: str | Callable[[RunContext[Any]], str] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__()
        self._binding, self._user_id = Binding(memory, **settings), user_id

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # it holds an open store

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """In the request alone. Instructions are kept in the history, where `forget` could not reach them."""
        messages = list(request_context.messages)
        for at, message in reversed(list(enumerate(messages))):
            if isinstance(message, ModelRequest) and (said := _text(message, ctx)):
                if context := await asyncio.to_thread(self._binding.context, said, self._user(ctx)):
                    parts = list(message.parts)
                    parts.insert(
                        [isinstance(part, UserPromptPart) for part in parts].index(True), UserPromptPart(context)
                    )
                    messages[at] = replace(message, parts=parts)
                break
        return replace(request_context, messages=messages)

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        history = result.all_messages()
        turns = [_turn(message, ctx) for message in history]
        # A front end, or a run that is resumed, passes the prompt as the end of the history.
        asked = max((at for at, turn in enumerate(turns) if turn.role == "user" and turn.content), default=0)
        turns = turns[min(asked, len(history) - len(result.new_messages())) :]
        await asyncio.to_thread(self._binding.store, turns, self._user(ctx), ctx.conversation_id)
        return result

    def _user(self, ctx: RunContext[Any]) -> str:
        user_id = self._user_id(ctx) if callable(self._user_id) else self._user_id or ctx.user_id
        if user_id is None:
            raise InputError("Say whose memory it is: pass `user_id` to the run, or to MemoryCapability.")
        return user_id


def _turn(message: ModelMessage, ctx: RunContext[Any]) -> Turn:
    """A message has no id, but its time stays with it from run to run."""
    if isinstance(message, ModelResponse):
        return Turn(f"response-{message.timestamp.isoformat()}", "assistant", message.text or "")
    times = [part.timestamp.isoformat() for part in message.parts if isinstance(part, UserPromptPart)]
    return Turn(f"prompt-{max(times, default='')}", "user", _text(message, ctx))


def _text(request: ModelRequest, ctx: RunContext[Any]) -> str:
    prompts = [part.content for part in request.parts if isinstance(part, UserPromptPart)]
    if any(part.part_kind == "tool-return" for part in request.parts):  # a tool's files and remarks pose as prompts
        prompts = [prompt for prompt in prompts if prompt == ctx.prompt]
    pieces = [piece for prompt in prompts for piece in ([prompt] if isinstance(prompt, str) else prompt)]
    return "\n".join(
        one if isinstance(one, str) else one.content for one in pieces if isinstance(one, str | TextContent)
    )
