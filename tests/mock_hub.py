"""As much of the Hugging Face Hub as uploading and downloading a folder needs."""

import base64
import hashlib
import json
import re
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SHA = "a" * 40


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = defaultdict(dict)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", SHA)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            space = "spaces/" * (asked.get("type") == "space")
            self.reply({"url": f"{self.server.url}/{space}{asked['organization']}/{asked['name']}"})
        elif "/preupload/" in self.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            self.reply({"files": [{"path": f["path"], **plain} for f in json.loads(body)["files"]]})
        elif commit := re.match(r"/api/\w+/(.+)/commit/", self.path):
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    content = base64.b64decode(line["value"]["content"])
                    self.server.repos[commit[1]][line["value"]["path"]] = content
            self.reply(
                {"commitUrl": f"{self.server.url}/{commit[1]}/commit/{SHA}", "commitOid": SHA}
            )
        else:
            self.reply({})

    def do_GET(self):
        repos = self.server.repos
        if tree := re.match(r"/api/\w+/(.+)/tree/", self.path):
            files = repos[tree[1]].items()
            self.reply(
                [
                    {"type": "file", "path": p, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for p, c in files
                ]
            )
        elif (info := re.match(r"/api/\w+/(.+)/revision/", self.path)) and info[1] in repos:
            self.reply({"id": info[1], "sha": SHA})
        elif file := re.match(r"/(.+)/resolve/\w+/(.+)", self.path):
            self.reply(repos[file[1]][file[2]])
        else:
            self.reply({"error": "Not found"}, 404)

    do_HEAD = do_GET
