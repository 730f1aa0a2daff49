"""A loopback stand-in for the Messages API. It refuses what the API refuses, and a script plays the model."""

import hashlib
import json
import re
import sys
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hoptrail.models.chat.options import HAIKU, OPUS, PRICES, SONNET

KEY = "sk-ant-loopback"
CACHE_READ = {HAIKU: 0.1, SONNET: 0.05, OPUS: 0.05}
FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "output_config", "stream", "thinking"}
UNSUPPORTED_IN_SCHEMAS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "oneOf"}


@dataclass
class Fault:
    """An HTTP error; or, with status 200, a stream that ends in an error event or, with no type, just stops."""

    status: int
    type: str = ""
    headers: dict = field(default_factory=dict)
    code: str = ""


@dataclass
class Raw:
    """A reply given block by block."""

    blocks: list
    stop_reason: str = "end_turn"


@dataclass
class Request:
    role: str
    body: dict

    @property
    def turns(self):
        """hoptrail's side of the conversation, each piece as the JSON that it is."""
        blocks = [block for turn in self.body["messages"] if turn["role"] == "user" for block in turn["content"]]
        return [json.loads(block.get("text") or block["content"]) for block in blocks]

    @property
    def data(self):
        """What it was asked, and all that it was told outside a tool's result."""
        blocks = [block for turn in self.body["messages"] if turn["role"] == "user" for block in turn["content"]]
        return {name: value for one in blocks if "text" in one for name, value in json.loads(one["text"]).items()}

    @property
    def results(self):
        """Of each hop."""
        return [one for turn in self.turns for one in turn.get("results", [turn]) if "hop" in one]

    @property
    def sources(self):
        return list(labelled(self.turns))

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]


def labelled(value):
    if isinstance(value, dict) and "source" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from labelled(item)


def text(words, stop_reason="end_turn"):
    return Raw([{"type": "text", "text": words}], stop_reason)


def calls(*uses):
    """Tool calls, each as (name, arguments)."""
    blocks = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in uses]
    return Raw(blocks, "tool_use")


def role_of(instructions):
    return re.match(r"You are the (\w+)", instructions)[1]


def tokens(value):
    return len(json.dumps(value)) // 4


def signature(blocks):
    return hashlib.sha256(json.dumps(blocks, sort_keys=True).encode()).hexdigest()


def schema_fault(schema):
    if isinstance(schema, list):
        return next(filter(None, map(schema_fault, schema)), None)
    if not isinstance(schema, dict):
        return None
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        return "additionalProperties must be false"
    if found := UNSUPPORTED_IN_SCHEMAS & schema.keys():
        return f"{found} is not supported"
    return schema_fault(list(schema.values()))


def conversation_fault(turns):
    if not turns or turns[0]["role"] != "user" or turns[-1]["role"] != "user":
        return "the conversation must start and end with the user; prefill is not supported"
    awaited = set()
    for turn in turns:
        blocks = [{"type": "text", "text": turn["content"]}] if isinstance(turn["content"], str) else turn["content"]
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "content must not be empty"
        if {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"} != awaited:
            return "each tool_use needs its tool_result in the next message"
        awaited = {block["id"] for block in blocks if block["type"] == "tool_use"}
        if awaited and (blocks[0]["type"] != "thinking" or blocks[0]["signature"] != signature(blocks[1:])):
            return "an assistant turn was changed, or lost its thinking block"
    return None


def request_fault(body, *, counting=False):
    tools, output = body.get("tools", []), body.get("output_config", {}).get("format")
    names = [tool["name"] for tool in tools]
    faults = {
        f"unsupported parameters: {body.keys() - FIELDS}": body.keys() - FIELDS,
        "max_tokens must be from 1 to 128000": not counting and not 0 < body.get("max_tokens", 0) <= 128_000,
        "a forced tool_choice is not supported": body.get("tool_choice", {}).get("type") in ("any", "tool"),
        "at most 4 blocks may have cache_control": json.dumps(body).count('"cache_control": {') > 4,
        "citations do not go with structured output": output and '"citations": {"enabled"' in json.dumps(body),
        "tool names must be unique": len(set(names)) < len(names),
        "a tool's name is invalid": not all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in names),
        "input_schema does not support oneOf, allOf, or anyOf at the top level": any(
            tool.get("input_schema", {}).keys() & {"oneOf", "allOf", "anyOf"} for tool in tools
        ),
        "input_schema must be an object": any(
            tool["input_schema"].get("type") != "object" for tool in tools if "type" not in tool
        ),
    }
    found = next((message for message, holds in faults.items() if holds), None)
    return found or conversation_fault(body.get("messages")) or schema_fault(output and output["schema"])


def failed_request(fault):
    error = {"type": "error", "error": {"type": fault.type, "message": "as scripted"}}
    return {"type": "errored", "error": error} if fault.status == 400 else {"type": "expired"}


class Api(ThreadingHTTPServer):
    """`script[role]` makes each reply from the request. What is in `queued[role]` goes first, once each."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.queued = dict(script), defaultdict(deque)
        self.requests, self.refused, self.paths = [], [], []
        self.batches, self.batches_end, self.loses_results = {}, True, False
        self.delay, self.spends_all = 0.0, False
        self.dollars, self.tokens, self.most_at_once = 0.0, 0, 0
        self.lock, self._at_once, self._cached = threading.Lock(), 0, set()

    def asked(self, role):
        return [request for request in self.requests if request.role == role]

    def reply(self, body, share=1.0):
        """A message or a Fault. The bill is kept here, apart from hoptrail's own count."""
        request = Request(role_of(body["system"][0]["text"]), body)
        with self.lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            step = self.queued[request.role].popleft() if self.queued[request.role] else self.script[request.role]
        try:
            time.sleep(self.delay)
            step = step(request) if callable(step) else step
        finally:
            with self.lock:
                self._at_once -= 1
        if isinstance(step, Fault):
            return step
        return self._message(body, step if isinstance(step, Raw) else text(json.dumps(step)), share)

    def _message(self, body, raw, share):
        blocks = [
            block | {"id": f"toolu_{signature([body, place])[:20]}"} if block["type"] == "tool_use" else block
            for place, block in enumerate(raw.blocks)
        ]
        blocks = [{"type": "thinking", "thinking": "", "signature": signature(blocks)}, *blocks]
        prefix = [body["model"], body.get("tools"), body["system"]]
        prefix += [turn for turn in body["messages"][:1] if "cache_control" in turn["content"][0]]
        cached, output = tokens(prefix), body["max_tokens"] if self.spends_all else tokens(blocks)
        fresh = max(tokens([body.get("tools"), body["system"], body["messages"]]) - cached, 1)
        with self.lock:
            read, written = (cached, 0) if signature(prefix) in self._cached else (0, cached)
            self._cached.add(signature(prefix))
            price = PRICES[body["model"]]
            self.dollars += (
                share
                * ((fresh + 1.25 * written + CACHE_READ[body["model"]] * read) * price.input + output * price.output)
                / 1e6
            )
            self.tokens += fresh + cached + output
        usage = {"input_tokens": fresh, "output_tokens": output}
        usage |= {"cache_creation_input_tokens": written, "cache_read_input_tokens": read}
        if searches := sum(block["type"] == "server_tool_use" for block in blocks):
            usage["server_tool_use"] = {"web_search_requests": searches, "web_fetch_requests": 0}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        return message | {"content": blocks, "stop_reason": raw.stop_reason, "usage": usage}

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client that timed out has gone
            self.refused.append(repr(sys.exception()))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body, api = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server
        if not self._admitted():
            return None
        if self.path.endswith("/batches"):
            return self._create_batch(body["requests"])
        counting = self.path.endswith("/count_tokens")
        if body.get("model") not in PRICES:
            return self._fail(Fault(404, "not_found_error"), f"model: {body.get('model')}")
        if fault := request_fault(body, counting=counting):
            api.refused.append(fault)
            return self._fail(Fault(400, "invalid_request_error"), fault)
        if counting:
            return self._send({"input_tokens": tokens([body.get("tools"), body.get("system"), body["messages"]]) + 9})
        reply = api.reply(body)
        if isinstance(reply, Fault) and reply.status != 200:
            return self._fail(reply)
        return self._stream(reply) if body.get("stream") else self._send(reply)

    def do_GET(self):
        if not self._admitted():
            return None
        batch_id = self.path.split("/")[4]
        if batch_id not in self.server.batches or (self.server.loses_results and self.path.endswith("/results")):
            return self._fail(Fault(404, "not_found_error"))
        if self.path.endswith("/results"):  # in no set order
            return self._send("".join(json.dumps(line) + "\n" for line in reversed(self.server.batches[batch_id])))
        return self._send(self._batch(batch_id, ended=self.server.batches_end))

    def _admitted(self):
        self.server.paths.append(self.path)
        key = self.headers["x-api-key"] or self.headers.get("authorization", "").removeprefix("Bearer ")
        if key != KEY or not self.headers["anthropic-version"]:
            self._fail(Fault(401, "authentication_error"), f"invalid key {key}")
            return False
        return True

    def _create_batch(self, requests):
        ids = [request["custom_id"] for request in requests]
        is_valid = ids and len(set(ids)) == len(ids) and all(re.fullmatch(r"[\w-]{1,64}", one) for one in ids)
        faults = [request_fault(request["params"]) or request["params"].get("stream") for request in requests]
        if not is_valid or any(faults):
            self.server.refused.append(str(faults))
            return self._fail(Fault(400, "invalid_request_error"))
        batch_id = f"msgbatch_{len(self.server.batches)}"
        replies = [self.server.reply(request["params"], share=0.5) for request in requests]
        results = [failed_request(r) if isinstance(r, Fault) else {"type": "succeeded", "message": r} for r in replies]
        self.server.batches[batch_id] = [{"custom_id": a, "result": b} for a, b in zip(ids, results, strict=True)]
        return self._send(self._batch(batch_id, ended=False))

    def _batch(self, batch_id, ended):
        url = f"{self.server.url}/v1/messages/batches/{batch_id}/results" if ended else None
        status = "ended" if ended else "in_progress"
        return {"id": batch_id, "type": "message_batch", "processing_status": status, "results_url": url}

    def _stream(self, reply):
        fault = reply if isinstance(reply, Fault) else None
        message = reply
        if fault:
            blocks = [
                {"type": "tool_use", "id": "toolu_1", "name": "answer", "input": {"claims": [{"text": "Half a sen"}]}}
            ]
            message = {"type": "message", "role": "assistant", "content": blocks, "usage": {"input_tokens": 1}}
        events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
        for index, block in enumerate(message["content"]):
            words = json.dumps(block["input"]) if block["type"] == "tool_use" else block.get("text", "")
            start = block | ({"input": {}} if block["type"] == "tool_use" else {"text": ""} if words else {})
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            kind, name = ("input_json_delta", "partial_json") if block["type"] == "tool_use" else ("text_delta", "text")
            deltas = [{"type": kind, name: words[at : at + 16]} for at in range(0, len(words), 16)]
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events += [] if fault else [{"type": "content_block_stop", "index": index}]
        if not fault:
            delta = {"stop_reason": message["stop_reason"]}
            events += [{"type": "message_delta", "delta": delta, "usage": message["usage"]}, {"type": "message_stop"}]
        elif fault.type:
            events.append({"type": "error", "error": {"type": fault.type, "message": "in mid-stream"}})
        lines = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self._send(lines, headers={"content-type": "text/event-stream"})

    def _fail(self, fault, message="as scripted"):
        error = {"type": fault.type, "message": message, "details": {"error_code": fault.code} if fault.code else None}
        self._send({"type": "error", "error": error}, fault.status, fault.headers)

    def _send(self, content, status=200, headers=None):
        payload = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in ({"content-type": "application/json"} | (headers or {})).items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)
