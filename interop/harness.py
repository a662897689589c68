"""Runs the built binary in a temporary home. `cargo xtask interop` sets MCPD_BIN_DIR."""

import json
import os
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

MCPD = str(Path(os.environ["MCPD_BIN_DIR"]) / "mcpd")


class WorldTest(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # Nothing listens at the proxy, so nothing can reach a vendor by mistake.
        self.env = {"HOME": str(self.home), "HTTPS_PROXY": "http://127.0.0.1:9", "MCPD_LOG": "off"}

    def operate(self, *args: str) -> dict[str, Any]:
        command = [MCPD, "decisionping", *args, "--json"]
        return json.loads(subprocess.run(command, env=self.env, capture_output=True, check=True).stdout)

    def serve(self, *args: str) -> str:
        command = [MCPD, "serve", "--listen", "127.0.0.1:0", "--http", *args]
        server = self.enterContext(subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, text=True))
        self.addCleanup(server.kill)
        greeting = server.stderr.readline()
        self.assertIn("Listening on", greeting)
        return greeting.split()[-1]

    def listen(self, handler: type[BaseHTTPRequestHandler]) -> str:
        handler.log_message = lambda *_: None
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"
