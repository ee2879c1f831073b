import asyncio

import pytest
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.memory import OpenAIResponsesCompactionSession
from agents.models.fake_id import FAKE_RESPONSES_ID
from agents.testing import ScriptedModel, assistant_message, function_call

from hgmem.integrations.openai_agents import MemorySession


@function_tool
def weather(city: str) -> str:
    """The weather in a city."""
    return "I love hail."


async def run(agent, text, session, streamed=False):
    config = RunConfig(call_model_input_filter=session.recall, tracing_disabled=True)
    if not streamed:
        return await Runner.run(agent, text, session=session, run_config=config)
    return [
        event async for event in Runner.run_streamed(agent, text, session=session, run_config=config).stream_events()
    ]


@pytest.mark.parametrize(("streamed", "compacting"), [(False, False), (True, False), (False, True)])
def test_an_agent_is_reminded_and_each_turn_is_stored_once(known, stored, streamed, compacting):
    model = ScriptedModel(
        [
            [function_call("weather", {"city": "Porto"}, call_id="call-1")],
            [assistant_message("It is wet.", item_id="reply-1")],
            *[[assistant_message("Noted.", item_id=FAKE_RESPONSES_ID)]] * 2,
        ]
    )
    agent, own = Agent("helper", instructions="Be brief.", model=model, tools=[weather]), SQLiteSession("today")
    if compacting:
        own = OpenAIResponsesCompactionSession("today", own, should_trigger_compaction=lambda _: False)
    said = ["How is the weather where I live?", "Thanks.", "Thanks."]

    async def talk():
        session = MemorySession(own, known, "ana")
        for text in said:
            await run(agent, text, session, streamed)
        history = await own.get_items()
        await session.clear_session()
        return history, await own.get_items()

    history, cleared = asyncio.run(talk())

    for instructions in (call.system_instructions for call in model.calls[:2]):
        assert instructions.startswith("Be brief.")
        assert "Porto" in instructions
        assert "Oslo" not in instructions
        assert said[0] not in instructions
    assert [item.get("type") for item in history[1:3]] == ["function_call", "function_call_output"]
    assert "<memory" not in repr(history)
    assert cleared == []
    assert [text for _, text in stored("today")] == [said[0], "It is wet.", "Thanks.", "Noted.", "Thanks.", "Noted."]
    assert [speaker for speaker, _ in stored("today")] == ["user", "assistant"] * 3


def test_words_that_got_no_answer_are_stored_with_the_next_reply(known, stored):
    agent = Agent("helper", model=ScriptedModel([RuntimeError("down"), [assistant_message("Back.")]]))
    own = SQLiteSession("today")

    with pytest.raises(RuntimeError):
        asyncio.run(run(agent, "I play the cello.", MemorySession(own, known, "ana")))
    asyncio.run(run(agent, "Hello?", MemorySession(own, known, "ana")))

    assert [text for _, text in stored("today")] == ["I play the cello.", "Hello?", "Back."]
