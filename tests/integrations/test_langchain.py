import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from hgmem.integrations.langchain import MemoryMiddleware, MemoryRetriever

THREAD = {"configurable": {"thread_id": "today"}}


class Scripted(GenericFakeChatModel):
    prompts: list = []  # noqa: RUF012

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *arguments, **settings):
        self.prompts.append(messages)
        return super()._generate(messages, *arguments, **settings)


def weather(city: str) -> str:
    """The weather in a city."""
    return "I love hail."


@pytest.mark.parametrize("awaited", [False, True])
def test_an_agent_is_reminded_and_each_turn_is_stored_once(known, stored, awaited):
    call = AIMessage("", tool_calls=[{"name": "weather", "args": {"city": "Porto"}, "id": "call-1"}])
    model = Scripted(messages=iter([call, "It is wet.", "Noted.", "Noted."]))
    middleware = MemoryMiddleware(known, lambda runtime: runtime.context["user"], metadata={"app": "chat"})
    agent = create_agent(
        model, [weather], system_prompt="Be brief.", middleware=[middleware], checkpointer=InMemorySaver()
    )
    said = ["How is the weather where I live?", "Thanks.", "Thanks."]

    for text in said:
        run = (agent.ainvoke if awaited else agent.invoke)({"messages": text}, THREAD, context={"user": "ana"})
        state = asyncio.run(run) if awaited else run

    for system in (prompt[0].text for prompt in model.prompts[:2]):
        assert system.startswith("Be brief.")
        assert "Porto" in system
        assert "Oslo" not in system
        assert said[0] not in system
    assert [text for _, text in stored("today")] == [said[0], "It is wet.", "Thanks.", "Noted.", "Thanks.", "Noted."]
    assert [speaker for speaker, _ in stored("today")] == ["user", "assistant"] * 3
    hits = known.get_all("ana", "message", {"app": "chat"})
    assert [hit.sources[0] for hit in hits] == [one.id for one in state["messages"] if one.text and one.type != "tool"]


def test_a_client_that_sends_the_whole_history_stores_only_the_new_turn(known, stored):
    agent = create_agent(Scripted(messages=iter(["Hello.", "Well."])), middleware=[MemoryMiddleware(known, "cy")])
    agent.invoke({"messages": [("user", "Hi.")]})
    agent.invoke({"messages": [("user", "Hi."), ("assistant", "Hello."), ("user", "How are you?")]})

    assert [text for _, text in stored("langchain", "cy")] == ["Hi.", "Hello.", "How are you?", "Well."]


def test_a_summary_of_the_thread_is_not_taken_for_the_users_words(known, stored):
    summary = SummarizationMiddleware(
        Scripted(messages=iter(["I am a summary."])), trigger=("messages", 3), keep=("messages", 1)
    )
    middleware = [summary, MemoryMiddleware(known, "ana")]
    agent = create_agent(
        Scripted(messages=iter(["Two.", "Four."])), middleware=middleware, checkpointer=InMemorySaver()
    )
    agent.invoke({"messages": "One."}, THREAD)

    assert "I am a summary." in agent.invoke({"messages": "Three."}, THREAD)["messages"][0].text
    assert [text for _, text in stored("today")] == ["One.", "Two.", "Three.", "Four."]


def test_the_retriever_gives_one_users_hits(known):
    retriever = MemoryRetriever(memory=known, user_id="bo", search_kwargs={"layers": ["message"]})
    [document] = retriever.invoke("Where do I live?")

    assert document.page_content == known.get(document.id, "bo").text == "I live in Oslo."
    assert document.metadata["at"].startswith("2024-01-05")
    assert asyncio.run(retriever.ainvoke("Where do I live?"))[0].id == document.id
