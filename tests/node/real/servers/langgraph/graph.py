"""LangChain's stock agent, with one tool that needs an approval."""

import os

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_openai import ChatOpenAI


def clock(zone: str) -> str:
    """Tells the time."""
    return "Noon"


def erase(zone: str) -> str:
    """Erases a zone."""
    return "Erased"


graph = create_agent(
    ChatOpenAI(model="scripted", base_url=os.environ["MODEL_URL"], api_key="none", max_retries=0),
    tools=[clock, erase],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"erase": True})],
)
