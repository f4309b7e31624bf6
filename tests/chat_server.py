"""An OpenAI-compatible server on this machine, whose replies a test writes."""

import json
import re
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace


def completion(text, finish_reason="stop"):
    message = {"role": "assistant", "content": text}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def rewrite(text):
    return completion(f'Rewrite: "{text}"')


@contextmanager
def chat_server(reply, location=None, items=lambda task, first: [], screen=lambda asked: None):
    """`reply(sentence, seed)` gives a status, a body and perhaps headers. `location` is for a
    redirect. `screen` sees each whole request first, and may answer it in the same way.

    `items` goes on with a list. Without any, a writer is asked for rewrites."""
    calls, lists = [], []

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            # A command that stops hangs up on its open requests, and the server would print a
            # traceback among the command's own messages.
            with suppress(ConnectionError):
                super().handle()

        def do_POST(self):
            size = int(self.headers.get("Content-Length", 1))
            if len(sent := self.rfile.read(size)) < size:
                raise ConnectionError("the command was killed while it was asking")
            asked = json.loads(sent)
            text = asked["messages"][-1]["content"]
            if answer := screen(asked):
                pass
            elif first := re.search(r"^1\. (.*)", text, re.MULTILINE):
                lists.append(text)
                answer = completion("".join(f"- {x}\n" for x in items(text, first[1])))
            else:
                sentence, key = text.removeprefix('Sentence: "')[:-1], self.headers["Authorization"]
                calls.append(SimpleNamespace(sentence=sentence, key=key, headers=self.headers))
                answer = reply(sentence, asked.get("seed"))
            status, body, headers = (*answer, {"Retry-After-Ms": "1"})[:3]
            contents = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(contents)))
            for header in headers.items():
                self.send_header(*header)
            if location:
                self.send_header("Location", location)
            self.end_headers()
            self.wfile.write(contents)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            yield SimpleNamespace(url=url, calls=calls, lists=lists)
        finally:
            server.shutdown()
            thread.join()
