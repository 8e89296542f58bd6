"""A Hugging Face Hub on loopback, with the routes that the real client uses for a dataset."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class FakeHub:
    def __init__(self, repo, page_size=5):
        self.repo = repo
        self.page_size = page_size
        self.url = None
        self.commits = {}
        self.requests = []
        self.served = []
        """The path of each file that was sent whole."""
        self.fault = lambda method, target: None
        """Gives a request a status in place of its answer, or "cut" to end the body early."""

    def commit(self, files):
        """Publish these files, path to bytes, as the new head of main."""
        sha = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[sha] = files
        return sha

    def answer(self, target):
        """The status, headers and body for a request, and the file's path if it asks for one."""
        url = urlsplit(target)
        path = unquote(url.path).removeprefix("/api")
        if not path.startswith(f"/datasets/{self.repo}/"):
            return 404, {"X-Error-Code": "RepoNotFound"}, b"", None
        route, revision, *parts = path.removeprefix(f"/datasets/{self.repo}/").split("/")
        sha = list(self.commits)[-1] if revision == "main" else revision
        if sha not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b"", None
        files, name = self.commits[sha], "/".join(parts)
        if route == "revision":
            return 200, {}, json.dumps({"id": self.repo, "sha": sha}).encode(), None
        query = parse_qs(url.query)
        recursive = query.get("recursive", ["false"])[0].lower() == "true"
        if route == "tree" and (entries := _tree(files, name, recursive)):
            start = int(query.get("cursor", [0])[0])
            end = start + self.page_size
            link = f'<{self.url}{url.path}?recursive={recursive}&cursor={end}>; rel="next"'
            headers = {"Link": link} if entries[end:] else {}
            return 200, headers, json.dumps(entries[start:end]).encode(), None
        if route == "resolve" and name in files:
            etag = hashlib.sha1(files[name]).hexdigest()
            return 200, {"X-Repo-Commit": sha, "ETag": f'"{etag}"'}, files[name], name
        return 404, {"X-Error-Code": "EntryNotFound"}, b"", None


def _tree(files, folder, recursive):
    above = f"{folder}/" if folder else ""
    paths = sorted(path for path in files if path.startswith(above))
    folders = sorted({path.rpartition("/")[0] for path in paths} - {folder})
    if not recursive:
        folders = sorted({above + path.removeprefix(above).split("/")[0] for path in folders})
        paths = [path for path in paths if path.rpartition("/")[0] == folder]
    return [{"type": "directory", "path": path, "oid": "0"} for path in folders] + [
        {"type": "file", "path": path, "oid": "0", "size": len(files[path])} for path in paths
    ]


@contextmanager
def serving(hub):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append((self.command, self.path))
            status, headers, body, file = hub.answer(self.path)
            fault = hub.fault(self.command, self.path)
            if isinstance(fault, int):
                status, headers, body, file = fault, {"Retry-After": "7"}, b"", None
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                if file and not fault:
                    hub.served.append(file)
                self.wfile.write(b"" if fault == "cut" else body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
