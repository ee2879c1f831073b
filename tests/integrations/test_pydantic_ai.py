import asyncio

import pytest
from pydantic_ai import Agent, ToolReturn
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel as Canned

from hgmem import InputError
from hgmem.integrations.pydantic_ai import MemoryCapability


def weather(city: str):
    """The weather in a city."""
    return ToolReturn("Wet.", content="I love hail.")


def test_an_agent_is_reminded_and_each_turn_is_stored_once(known, stored):
    script = iter([ToolCallPart("weather", {"city": "here"}), TextPart("It is wet."), *[TextPart("Noted.")] * 2])
    prompts = []

    def reply(messages, _):
        prompts.append(repr(messages))
        return ModelResponse([next(script)])

    agent = Agent(FunctionModel(reply), tools=[weather], capabilities=[MemoryCapability(known)])
    said, history = ["How is the weather where I live?", "Thanks.", "Thanks."], []
    for text in said:
        run = agent.run(text, message_history=history, user_id="ana", conversation_id="today")
        history = asyncio.run(run).all_messages()

    for prompt in prompts[:2]:
        assert "Porto" in prompt
        assert "Oslo" not in prompt
        assert prompt.count(said[0]) == 1
    assert "Porto" not in repr(history)
    assert [text for _, text in stored("today")] == [said[0], "It is wet.", "Thanks.", "Noted.", "Thanks.", "Noted."]
    assert [speaker for speaker, _ in stored("today")] == ["user", "assistant"] * 3


def test_a_streamed_run_is_stored_for_the_user_that_its_deps_name(known, stored):
    capability = MemoryCapability(known, lambda ctx: ctx.deps)
    agent = Agent(Canned(custom_output_text="Lovely."), deps_type=str, capabilities=[capability])

    async def talk():
        async with agent.run_stream(["I play the cello."], deps="bo", conversation_id="today") as result:
            await result.get_output()

    asyncio.run(talk())
    assert stored("today", "bo") == [("user", "I play the cello."), ("assistant", "Lovely.")]


def test_a_prompt_at_the_end_of_the_history_is_stored(known, stored):
    agent = Agent(Canned(custom_output_text="Lovely."), capabilities=[MemoryCapability(known, "ana")])
    history = [ModelRequest.user_text_prompt("I play the cello.")]
    asyncio.run(agent.run(message_history=history, conversation_id="today"))

    assert stored("today") == [("user", "I play the cello."), ("assistant", "Lovely.")]


def test_a_run_with_no_user_is_refused(known):
    with pytest.raises(InputError, match="user_id"):
        asyncio.run(Agent(Canned(), capabilities=[MemoryCapability(known)]).run("Hello."))
