"""A loopback stand-in for the other providers: Chat Completions (OpenAI, Azure, Ollama) and Bedrock's Converse.

It turns each request into the shape of the Messages API, so that one script plays the model for all of them.
"""

import json
import struct
import threading
import zlib
from collections import defaultdict, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from claude_api import Fault, Raw, Request, role_of, text, tokens
from claude_script import SCRIPT

KEY = "sk-loopback-7391"
OLLAMA = {"/api/ps": {"models": []}, "/api/show": {"parameters": "num_ctx 32768"}}


class Provider(ThreadingHTTPServer):
    """`pages` has what the server says of itself, by path. With `cuts_at`, it reads no more tokens than that."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.queued = dict(script), defaultdict(deque)
        self.requests, self.paths, self.sizes, self.pages = [], [], [], {}
        self.cuts_at = None

    def reply(self, system, said, tools):
        turns = [{"role": "user", "content": said}]
        request = Request(role_of(system), {"messages": turns, "tools": [{"name": name} for name in tools]})
        self.requests.append(request)
        step = self.queued[request.role].popleft() if self.queued[request.role] else self.script[request.role]
        step = step(request) if callable(step) else step
        return step if isinstance(step, Raw | Fault) else text(json.dumps(step))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.paths.append(self.path)
        self._send(self.server.pages.get(self.path, {}), 200 if self.path in self.server.pages else 404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "messages" not in body:
            return self.do_GET()
        self.server.paths.append(self.path)
        self.server.sizes.append(tokens(body))
        counted = min(tokens(body), self.server.cuts_at or tokens(body))
        return self._converse(body, counted) if "/converse" in self.path else self._complete(body, counted)

    def _complete(self, body, counted):
        system, *turns = body["messages"]
        said = [
            {"text" if turn["role"] == "user" else "content": line}
            for turn in turns
            if turn["role"] != "assistant"
            for line in turn["content"].split("\n")
        ]
        reply = self.server.reply(system["content"], said, [one["function"]["name"] for one in body.get("tools", [])])
        if isinstance(reply, Fault):
            error = {"message": f"as scripted, for {self.headers['authorization']}", "code": reply.type}
            return self._send({"error": error}, reply.status)
        uses = [one for one in reply.blocks if one["type"] == "tool_use"]
        message = {"role": "assistant", "content": None if uses else reply.blocks[0]["text"]}
        if uses:
            functions = [{"name": one["name"], "arguments": json.dumps(one["input"])} for one in uses]
            message["tool_calls"] = [
                {"index": n, "id": f"call_{len(turns)}_{n}", "type": "function", "function": one}
                for n, one in enumerate(functions)
            ]
        choice = {"index": 0, "finish_reason": "tool_calls" if uses else "stop"}
        usage = {"prompt_tokens": counted, "completion_tokens": 50, "total_tokens": counted + 50}
        whole = {"id": "1", "created": 1, "model": body["model"], "usage": usage}
        if not body.get("stream"):
            return self._send(whole | {"object": "chat.completion", "choices": [choice | {"message": message}]})
        chunk = whole | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return self._send(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode(), kind="text/event-stream")

    def _converse(self, body, counted):
        blocks = [block for turn in body["messages"] if turn["role"] == "user" for block in turn["content"]]
        said = [{"text": line} for one in blocks if "text" in one for line in one["text"].split("\n")]
        said += [{"content": one["toolResult"]["content"][0]["text"]} for one in blocks if "toolResult" in one]
        tools = [one["toolSpec"]["name"] for one in body.get("toolConfig", {}).get("tools", []) if "toolSpec" in one]
        reply = self.server.reply(body["system"][0]["text"], said, tools)
        usage = {"inputTokens": counted, "outputTokens": 50, "totalTokens": counted + 50}
        if not self.path.endswith("-stream"):
            message = {"role": "assistant", "content": [{"text": reply.blocks[0]["text"]}]}
            return self._send({"output": {"message": message}, "stopReason": "end_turn", "usage": usage})
        events = [("messageStart", {"role": "assistant"})]
        for n, one in enumerate(reply.blocks):
            use, place = {"toolUseId": f"use_{len(blocks)}_{n}", "name": one["name"]}, {"contentBlockIndex": n}
            events.append(("contentBlockStart", place | {"start": {"toolUse": use}}))
            events.append(("contentBlockDelta", place | {"delta": {"toolUse": {"input": json.dumps(one["input"])}}}))
            events.append(("contentBlockStop", place))
        events += [("messageStop", {"stopReason": "tool_use"}), ("metadata", {"usage": usage})]
        return self._send(b"".join(_event(*one) for one in events), kind="application/vnd.amazon.eventstream")

    def _send(self, content, status=200, kind="application/json"):
        payload = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)


def _event(name, fields):
    """One message of an AWS event stream."""
    pairs = ((b":event-type", name.encode()), (b":message-type", b"event"))
    headers = b"".join(
        bytes([len(key)]) + key + b"\x07" + struct.pack(">H", len(value)) + value for key, value in pairs
    )
    payload = json.dumps(fields).encode()
    prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


@pytest.fixture
def server(monkeypatch, clock):
    with Provider(SCRIPT) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("OPENAI_BASE_URL", "OLLAMA_BASE_URL"):
            monkeypatch.setenv(name, f"{server.url}/v1")
        for name in ("AZURE_OPENAI_ENDPOINT", "AWS_ENDPOINT_URL"):
            monkeypatch.setenv(name, server.url)
        for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, KEY)
        monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
        monkeypatch.setenv("AWS_REGION", "eu-west-1")
        monkeypatch.setattr("hoptrail.models.chat.model.FIRST_WAIT", 0.001)
        yield server
        server.shutdown()
