"""Pydantic AI's two UI adapters, over its own conversation store."""

import os

import uvicorn
from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.conversation_store import InMemoryConversationStore
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.ui.ag_ui import AGUIAdapter
from pydantic_ai.ui.vercel_ai import VercelAIAdapter
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

provider = OpenAIProvider(base_url=os.environ["MODEL_URL"], api_key="none")
agent = Agent(OpenAIChatModel("scripted", provider=provider), output_type=[str, DeferredToolRequests])
store = InMemoryConversationStore()


@agent.tool_plain
def clock(zone: str) -> str:
    """Tells the time."""
    return "Noon"


@agent.tool_plain(requires_approval=True)
def erase(zone: str) -> str:
    """Erases a zone."""
    return "Erased"


async def chat(request: Request) -> Response:
    return await VercelAIAdapter.dispatch_request(
        request, agent=agent, sdk_version=6, conversation_store=store
    )


async def ag_ui(request: Request) -> Response:
    return await AGUIAdapter.dispatch_request(request, agent=agent, conversation_store=store)


async def load(request: Request) -> list[ModelMessage]:
    conversation = await store.load(request.path_params["thread"])
    return conversation.messages if conversation else []


async def history(request: Request) -> Response:
    rows = VercelAIAdapter.dump_messages(await load(request), sdk_version=6)
    return JSONResponse([row.model_dump(mode="json", by_alias=True, exclude_none=True) for row in rows])


async def ag_ui_history(request: Request) -> Response:
    rows = AGUIAdapter.dump_messages(await load(request))
    return JSONResponse([row.model_dump(mode="json", by_alias=True, exclude_none=True) for row in rows])


async def stored(request: Request) -> Response:
    """For the tests, which read the store as it is."""
    return Response(ModelMessagesTypeAdapter.dump_json(await load(request)))


routes = [
    Route("/chat", chat, methods=["POST"]),
    Route("/chat/{thread}/messages", history),
    Route("/agent", ag_ui, methods=["POST"]),
    Route("/agent/{thread}/messages", ag_ui_history),
    Route("/stored/{thread}", stored),
]
uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=int(os.environ["PORT"]))
