"""LangChain's stock agent, with a tool that needs an approval, a router and a question."""

import os

from langchain.agents import create_agent
from langchain.agents.middleware import AgentState, HumanInTheLoopMiddleware, before_agent
from langchain_openai import ChatOpenAI
from langgraph.runtime import Runtime
from langgraph.types import interrupt

model = ChatOpenAI(model="scripted", base_url=os.environ["MODEL_URL"], api_key="none", max_retries=0)


def clock(zone: str) -> str:
    """Tells the time."""
    return "Noon"


def erase(zone: str) -> str:
    """Erases a zone."""
    return "Erased"


@before_agent
async def prepare(state: AgentState, runtime: Runtime) -> None:
    """Does what the prompt's first word says, and stores nothing of that."""
    word = state["messages"][-1].text.split()[0]
    if word == "Route":
        await model.ainvoke(state["messages"])
    if word == "Ask":
        interrupt("Where?")


graph = create_agent(
    model,
    tools=[clock, erase],
    middleware=[prepare, HumanInTheLoopMiddleware(interrupt_on={"erase": True})],
)
