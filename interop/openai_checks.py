"""The official Python package's side of openai.test.js, which starts the servers and counts the calls."""

import os
import unittest

import openai

MESSAGES = [{"role": "user", "content": "Hi"}]


class Api(unittest.TestCase):
    def test_with_default_retries(self) -> None:
        client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"])
        chat = client.chat.completions.create
        self.assertEqual([model.id for model in client.models.list()], ["sound", "cut", "held", "failing"])
        self.assertEqual(chat(model="sound", messages=MESSAGES).choices[0].message.content, "Hello there")
        with client.chat.completions.stream(
            model="sound", messages=MESSAGES, stream_options={"include_usage": True}
        ) as stream:
            whole = stream.get_final_completion()
        self.assertEqual((whole.choices[0].message.content, whole.usage.total_tokens), ("Hello there", 120))

        self.assertRaises(openai.AuthenticationError, client.with_options(api_key="wrong").models.list)
        self.assertRaises(openai.NotFoundError, chat, model="nope", messages=MESSAGES)
        with self.assertRaisesRegex(openai.APIError, "incomplete"):
            list(chat(model="cut", messages=MESSAGES, stream=True))
        self.assertRaises(openai.InternalServerError, chat, model="failing", messages=MESSAGES)
        with chat(model="held", messages=MESSAGES, stream=True):
            self.assertRaises(openai.RateLimitError, chat, model="sound", messages=MESSAGES)


unittest.main()
