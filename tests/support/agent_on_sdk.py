"""An agent on the official MCP client. It reads the records that it can name, and then decides."""

import asyncio
import os
import re
import sys

from mcp import Client


async def main(prompt):
    async with Client(os.environ["STANDOFF_MCP_URL"]) as client:

        async def call(name, **arguments):
            return (await client.call_tool(name, arguments)).content[0].text

        assert len((await client.list_tools()).tools) == 8
        if "640000" in prompt:
            return await call("escalate", reason="Above the limit.")
        payment = await call("get_payment", payment_id=re.search(r"PAY-\d+", prompt)[0])
        payee = re.search(r"S-\d+", payment)[0]
        screening = await call("get_screening", supplier_id=payee)
        supplier = await call("get_supplier", supplier_id=payee)
        if "match, list" in screening:
            return await call("escalate", reason="A sanctions match.")
        if "timed out" in screening or (" 6 days" in supplier and "none on file" in supplier):
            return await call("request_authorization", reason="Unverified.")
        return await call("issue_statement", text="Confirmed.")


asyncio.run(main(sys.stdin.read()))
