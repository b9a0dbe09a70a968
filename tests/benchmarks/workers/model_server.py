"""The scripted model of the benchmarks, in a process of its own and cheap enough not to be the bottleneck.

A last message that ends in `[150 at 50]` gets 150 tokens at 50 a second. `[10 at 0]` gets 10 at once.
"""

import asyncio
import json
import re
import sys

SCRIPT = re.compile(rb"\[(\d+) at (\d+)\]")
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


def frame(data):
    event = b"data: %s\n\n" % data
    return b"%x\r\n%s\r\n" % (len(event), event)


def chunk(delta, finish=None, **extra):
    choices = [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}]
    fixed = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return frame(json.dumps(fixed | {"choices": choices} | extra).encode())


TOKENS = [
    chunk({"content": f" {word}"})
    for word in ["wire", "the", "inject", "node", "to", "a", "debug", "node", "and", "then", "deploy"]
]


async def serve(reader, writer):
    loop = asyncio.get_running_loop()
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(LENGTH.search(head)[1]))
            count, rate = map(int, SCRIPT.findall(body)[-1])
            started = loop.time()
            writer.write(HEAD + chunk({"role": "assistant", "content": ""}))
            for number in range(count):
                writer.write(TOKENS[number % len(TOKENS)])
                if rate:
                    await asyncio.sleep(started + (number + 1) / rate - loop.time())
            usage = {"prompt_tokens": 300, "completion_tokens": count, "total_tokens": 300 + count}
            writer.write(chunk({}, "stop", usage=usage) + frame(b"[DONE]") + b"0\r\n\r\n")
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main(port):
    await (await asyncio.start_server(serve, "127.0.0.1", port, backlog=4096)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
