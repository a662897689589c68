"""The official Python MCP client, and the official Standard Webhooks library."""

import queue
from http.server import BaseHTTPRequestHandler

import httpx2
from harness import MCPD, WorldTest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from standardwebhooks import Webhook, WebhookVerificationError


class DecisionPing(WorldTest):
    async def ask_and_wait(self, client: Client) -> None:
        async with client:
            self.assertEqual(len((await client.list_tools()).tools), 5)
            asked = await client.call_tool("ask_user", {"title": "Name?", "kind": "text"})
            request = {"requestId": asked.structured_content["requestId"]}
            waited = await client.call_tool("wait_for_response", {**request, "timeoutSeconds": 2})
            self.assertEqual(waited.structured_content["status"], "pending")
            self.operate("answer", request["requestId"], "--text", "Ада")
            waited = await client.call_tool("wait_for_response", request)
            self.assertEqual(waited.structured_content["answer"]["text"], "Ада")
            self.assertTrue((await client.call_tool("cancel_request", request)).is_error)

    async def test_stdio_in_both_eras(self) -> None:
        server = StdioServerParameters(command=MCPD, args=["stdio", "decisionping"], env=self.env)
        for mode in ("auto", "legacy"):
            await self.ask_and_wait(Client(server, mode=mode))

    async def test_http_in_both_eras(self) -> None:
        url, key = self.serve("decisionping"), self.operate("key", "create", "--project", "default")["apiKey"]
        for mode in ("auto", "legacy"):
            async with httpx2.AsyncClient(headers={"authorization": f"Bearer {key}"}) as http:
                await self.ask_and_wait(
                    Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode)
                )

    def test_webhooks_verify_and_a_retry_keeps_its_id(self) -> None:
        posts, statuses = queue.Queue(), [200, 503]

        class Receiver(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                posts.put((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
                self.send_response(statuses.pop())
                self.send_header("retry-after", "1")
                self.end_headers()

        self.env["MCPD_DECISIONPING__WEBHOOKS__ALLOW_PRIVATE"] = "true"
        verifier = Webhook(
            self.operate("webhook", "add", self.listen(Receiver), "--project", "default")["secret"]
        )
        url, key = self.serve("decisionping"), self.operate("key", "create", "--project", "default")["apiKey"]
        question = {"title": "Да?", "kind": "confirmation", "expiresInSeconds": 1}
        httpx2.post(f"{url}/api/v1/requests", json=question, headers={"authorization": f"Bearer {key}"})
        (body, first), (again, second) = posts.get(timeout=60), posts.get(timeout=60)
        self.assertEqual(verifier.verify(body, first)["type"], "request.expired")
        self.assertEqual(verifier.verify(again, second)["data"]["title"], "Да?")
        self.assertEqual(first["webhook-id"], second["webhook-id"])
        self.assertRaises(WebhookVerificationError, verifier.verify, body + b" ", first)
