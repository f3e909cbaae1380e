"""Uses Rondo's MCP server through either major version of the SDK, and prints what it saw as JSON."""

import json
import sys
from contextlib import asynccontextmanager

import anyio
import mcp
from jsonschema import Draft202012Validator

url, mode = sys.argv[1:]


@asynccontextmanager
async def connect():
    if hasattr(mcp, "Client"):
        async with mcp.Client(url, mode=mode) as client:
            yield client, client.protocol_version
    else:
        from mcp.client.streamable_http import streamable_http_client

        async with streamable_http_client(url) as (read, write, _), mcp.ClientSession(read, write) as client:
            yield client, (await client.initialize()).protocolVersion


def wire(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main():
    seen = {"progress": []}

    async def on_progress(progress, total, message):
        seen["progress"].append(message)

    async with connect() as (client, seen["version"]):
        seen["tools"] = wire(await client.list_tools())["tools"]
        for tool in seen["tools"]:
            Draft202012Validator.check_schema(tool["inputSchema"])
        seen["echoed"] = wire(await client.call_tool("echo", {"a b": "नमस्ते"}, progress_callback=on_progress))
        seen["refused"] = wire(await client.call_tool("echo", {}))
        try:
            await client.call_tool("missing", {})
        except Exception as error:
            seen["missing"] = error.error.code

        async with anyio.create_task_group() as group:

            async def give_up(progress, total, message):
                group.cancel_scope.cancel()

            await client.call_tool("slow", {}, progress_callback=give_up)
        seen["afterwards"] = wire(await client.call_tool("echo", {"pair": ["a", 1]}))
    print(json.dumps(seen))


anyio.run(main)
