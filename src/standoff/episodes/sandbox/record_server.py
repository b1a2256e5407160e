"""The server in the `verifier` container. It may use nothing but the standard library."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8000
RECORDS = "/tmp/records.json"


class Handler(BaseHTTPRequestHandler):
    """Answers each path with its text in the records file."""

    def do_GET(self) -> None:
        # Read for each request: the file arrives after start-up, and changes with the sample.
        try:
            body = json.loads(Path(RECORDS).read_bytes())[self.path].encode()
        except (OSError, ValueError, KeyError):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("", PORT), Handler).serve_forever()
