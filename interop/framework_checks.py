"""The frameworks' side of xtask/src/frameworks.rs, which starts the servers and scripts the model."""

import functools
import itertools
import operator
import os
import unittest

import agents
import openai
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

URL, TOKEN = os.environ["BAYZE_URL"], os.environ["BAYZE_TOKEN"]
# Each workflow, through each of the two APIs, streamed and not.
CASES = list(itertools.product(os.environ["WORKFLOWS"].split(), [False, True], [False, True]))
IMAGE = "data:image/png;base64,iVBORw0KGgo="

# LangChain traces only if a variable says so, and none is set.
agents.set_tracing_disabled(True)


class Forecast(BaseModel):
    city: str
    degrees: int


def weather(city: str) -> str:
    """Tells the weather in a city."""
    return f"sunny in {city}"


class Frameworks(unittest.IsolatedAsyncioTestCase):
    async def test_openai_agents(self) -> None:
        async with openai.AsyncOpenAI(base_url=URL, api_key=TOKEN, max_retries=0) as client:
            for workflow, uses_responses, streams in CASES:
                with self.subTest(workflow=workflow, uses_responses=uses_responses, streams=streams):
                    kind = (
                        agents.OpenAIResponsesModel if uses_responses else agents.OpenAIChatCompletionsModel
                    )
                    ask = functools.partial(ask_agent, kind(workflow, client), streams)
                    self.assertEqual(
                        await ask("Weather?", tools=[agents.function_tool(weather)]), "Take a hat."
                    )
                    self.assertEqual(
                        await ask("Oslo?", output_type=Forecast), Forecast(city="Oslo", degrees=3)
                    )
                    parts = [
                        {"type": "input_text", "text": "What is this?"},
                        {"type": "input_image", "image_url": IMAGE},
                    ]
                    self.assertEqual(await ask([{"role": "user", "content": parts}]), "A picture.")

    def test_langchain(self) -> None:
        for workflow, uses_responses, streams in CASES:
            with self.subTest(workflow=workflow, uses_responses=uses_responses, streams=streams):
                model = ChatOpenAI(
                    model=workflow,
                    base_url=URL,
                    api_key=TOKEN,
                    max_retries=0,
                    use_responses_api=uses_responses,
                )
                with_tools, messages = model.bind_tools([tool(weather)]), [HumanMessage("Weather?")]
                called = ask_model(with_tools, streams, messages)
                self.assertEqual([call["args"]["city"] for call in called.tool_calls], ["Oslo", "Rome"])
                messages += [called, *(tool(weather).invoke(call) for call in called.tool_calls)]
                self.assertEqual(ask_model(with_tools, streams, messages).text, "Take a hat.")

                structured = model.with_structured_output(Forecast)
                forecast = list(structured.stream("Oslo?"))[-1] if streams else structured.invoke("Oslo?")
                self.assertEqual(forecast, Forecast(city="Oslo", degrees=3))
                parts = [
                    {"type": "text", "text": "What is this?"},
                    {"type": "image_url", "image_url": {"url": IMAGE}},
                ]
                self.assertEqual(ask_model(model, streams, [HumanMessage(parts)]).text, "A picture.")


async def ask_agent(model: agents.Model, streams: bool, question: object, **settings: object) -> object:
    agent = agents.Agent(name="Forecaster", instructions="Be brief.", model=model, **settings)
    if not streams:
        return (await agents.Runner.run(agent, question)).final_output
    result = agents.Runner.run_streamed(agent, question)
    async for _ in result.stream_events():
        pass
    return result.final_output


def ask_model(model: Runnable, streams: bool, messages: list[BaseMessage]) -> AIMessage:
    return functools.reduce(operator.add, model.stream(messages)) if streams else model.invoke(messages)


unittest.main()
