"""A stand-in for CMS's and OIG's sites on loopback, with faults on demand."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

MONDAY, TUESDAY = "Mon, 04 May 2026 10:00:00 GMT", "Tue, 05 May 2026 10:00:00 GMT"
TITLES = {
    "NPIBN": "Medicare Part D Prescribers - by Provider and Drug",
    "NPI": "Medicare Part D Prescribers - by Provider",
}


@dataclass
class Answer:
    """How to answer one GET. The defaults are a server in good health."""

    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    drop_after: int | None = None
    modified: str | None = MONDAY
    ranges: bool = True
    if_range: bool = True
    length: bool = True
    stall: bool = False


class Mirror:
    def __init__(self, url):
        self.url = url
        self.files = {}
        self.faults = defaultdict(list)
        """The next answers for a path."""
        self.requests = []
        self.answers_head = True
        self.closing = threading.Event()

    def gets(self, path):
        return [headers for asked, headers in self.requests if asked == path]

    def list_files(self, entries):
        """Publish a catalogue in the newer shape, from (kind, year, URL)."""
        dataset = [
            {
                "title": f"{TITLES[kind]} : {year}-12-03",
                "temporal": [{"startDate": f"{year}-01-01", "endDate": f"{year}-12-31"}],
                "distribution": [{"accessURL": "api"}, {"mediaType": "text/csv", "downloadURL": url}],
            }
            for kind, year, url in entries
        ]
        self.files["/data.json"] = json.dumps({"dataset": dataset}).encode()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        mirror = self.server.mirror
        body = mirror.files.get(urlsplit(self.path).path) if mirror.answers_head else None
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", len(body or b""))
        self.end_headers()

    def do_GET(self):
        mirror, path = self.server.mirror, urlsplit(self.path).path
        mirror.requests.append((path, self.headers))
        answer = mirror.faults[path].pop(0) if mirror.faults[path] else Answer()
        body = mirror.files.get(path) if answer.body is None else answer.body
        status, headers = answer.status, dict(answer.headers)
        is_same = not answer.if_range or self.headers["If-Range"] == answer.modified
        if not self.headers["User-Agent"]:
            status = 403
        if status != 200 or body is None:
            status, body = 404 if status == 200 else status, b"no"
        elif self.headers["Range"] and answer.ranges and is_same:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = (206, body[start:]) if start < len(body) else (416, b"")
        if answer.modified:
            headers["Last-Modified"] = answer.modified
        if answer.length:
            headers.setdefault("Content-Length", len(body))
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: answer.drop_after])
        if answer.stall:
            mirror.closing.wait()


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mirror = Mirror(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.mirror
        finally:
            server.mirror.closing.set()
            server.shutdown()
