"""The same three requests an episode from a bare `openai` client, with nothing kept: the floor."""

import asyncio
import json
import os
import sys
from pathlib import Path

from openai import AsyncOpenAI


async def main(episodes: int) -> None:
    """Send the requests of `episode.json` for each episode, 32 at a time."""
    client = AsyncOpenAI(base_url=os.environ["FAKE_BASE_URL"], api_key=os.environ["FAKE_API_KEY"])
    bodies, left = json.loads(Path("episode.json").read_bytes()), iter(range(episodes))

    async def work() -> None:
        for _ in left:
            for body in bodies:
                await client.chat.completions.create(**body)

    async with client:
        await asyncio.gather(*(work() for _ in range(32)))


if __name__ == "__main__":
    asyncio.run(main(54 * int(sys.argv[1])))
