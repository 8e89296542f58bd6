"""A proxy on loopback that answers in place of the server that refreshes Claude Code's login."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "platform.claude.com"


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200 if self.path == f"{HOST}:443" else 403)
        self.end_headers()
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.connection, server_side=True) as it,
        ):
            _Handler(it, self.client_address, self.server)

    def do_POST(self):
        """Each refresh token works once. Each new token is about to expire."""
        server, given = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        is_valid = json.loads(given).get("refresh_token") == f"refresh-{server.refreshes}"
        server.refreshes += is_valid
        tokens = {f"{it}_token": f"{it}-{server.refreshes}" for it in ("access", "refresh")}
        granted = tokens | {"expires_in": 60, "scope": "user:inference"}
        body = json.dumps(granted if is_valid else {"error": "invalid_grant"}).encode()
        self.send_response(200 if is_valid else 400)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def token_server(monkeypatch, folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = (
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
    )
    command = ["openssl", *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True, env={"PATH": "/usr/bin:/bin"})
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.refreshes, server.tls = 0, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(certificate, key)
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(certificate))
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()
