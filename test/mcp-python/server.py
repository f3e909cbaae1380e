"""An MCP server on a loopback port, for either major version of the SDK. It reports on stdout, in lines of JSON."""

import json
import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from pydantic import BaseModel, Field

options = json.loads(sys.argv[1])
try:
    from mcp.server.mcpserver import Context, Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("python", log_level="CRITICAL")
    app_options = {**options, "json_cancel_on_disconnect": True}
except ImportError:
    from mcp.server.fastmcp import Context, FastMCP, Image
    from mcp.server.fastmcp.exceptions import ToolError

    server = FastMCP("python", log_level="CRITICAL", **options)
    app_options = {}


def note(**facts):
    print(json.dumps(facts), flush=True)


class Address(BaseModel):
    city: str
    floor: int | None = None


class Parcel(BaseModel):
    id: int
    to: Address


@server.tool()
def send(to: Address) -> Parcel:
    """Sends a parcel."""
    return Parcel(id=1234567890123456789, to=to)


@server.tool()
def greet(name: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Name"})]) -> str:
    return f"नमस्ते {name}"


@server.tool(structured_output=False)
def plain() -> str:
    return "just text"


@server.tool()
def nothing() -> None:
    pass


@server.tool()
def broken() -> str:
    raise ToolError("out of stock")


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG", format="png")


@server.tool()
async def steps(ctx: Context) -> int:
    for step in range(3):
        await ctx.report_progress(step, 3)
        await ctx.info(f"step {step}")
    return 3


@server.tool()
async def slow() -> str:
    note(slow="started")
    try:
        await anyio.sleep_forever()
    finally:
        note(slow="stopped")


app = server.streamable_http_app(**app_options)


async def noting_app(scope, receive, send):
    async def noting_send(message):
        if message["type"] == "http.response.start":
            session = dict(message["headers"]).get(b"mcp-session-id", b"").decode()
            asked = dict(scope["headers"]).get(b"mcp-session-id", b"").decode()
            note(method=scope["method"], status=message["status"], session=asked or session)
        await send(message)

    await app(scope, receive, noting_send)


listener = socket.create_server(("127.0.0.1", 0))
note(port=listener.getsockname()[1])
uvicorn.Server(uvicorn.Config(noting_app, log_level="critical")).run([listener])
