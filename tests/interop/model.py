"""A stand-in for the models of Claude Code, Codex and Gemini CLI, which keeps what they send."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic_events(block, delta, stop_reason):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "1", "type": "message", "role": "assistant", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": {**message, "model": "mock"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def anthropic(command):
    """A reply that has the agent run `command`, or else ends its turn."""
    if command is None:
        delta = {"type": "text_delta", "text": "done"}
        return anthropic_events({"type": "text", "text": ""}, delta, "end_turn")
    block = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    return anthropic_events(block, delta, "tool_use")


def openai():
    text = {"type": "output_text", "text": "done"}
    item = {"type": "message", "role": "assistant", "id": "1", "content": [text]}
    return [
        {"type": "response.created", "response": {"id": "1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "1"}},
    ]


def google():
    content = {"role": "model", "parts": [{"text": "done"}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


class Model:
    """Listens on loopback. `requests` are those that offered tools, which a turn's requests do."""

    def __init__(self):
        self.requests = []
        self.commands = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for event in model.answer(self.path, body):
                    kind = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def answer(self, path, body):
        is_turn = bool(body.get("tools") or body.get("input"))
        if is_turn:
            self.requests.append(body)
        if "/responses" in path:
            return openai()
        if "/messages" in path:
            return anthropic(self.commands.pop(0) if is_turn and self.commands else None)
        return google()


def texts(value):
    """Every string in a request."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)
