"""What a user would write from these packages: `ChatOpenAI.astream`, a publish a token, history in Redis."""

import asyncio
import json
import os

from langchain_openai import ChatOpenAI
from redis.asyncio import BlockingConnectionPool, Redis

from tests.benchmarks.workers.serving import MODEL_URL, serve

model = ChatOpenAI(model="scripted", base_url=MODEL_URL, api_key="none")
redis = Redis.from_pool(BlockingConnectionPool.from_url(os.environ["FLOWHAND_REDIS_URL"]))


async def answer(conversation, message, publish):
    history = [json.loads(stored) for stored in await redis.lrange(conversation, -10, -1)]
    question, text = {"role": "user", "content": message}, ""
    async for chunk in model.astream([("system", "You help with Node-RED."), *history, question]):
        if chunk.content:
            text += chunk.content
            await publish(type="token", content=chunk.content)
    await redis.rpush(conversation, json.dumps(question), json.dumps({"role": "assistant", "content": text}))
    return text


asyncio.run(serve(answer))
