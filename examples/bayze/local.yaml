# A model on your own machine, behind Ollama, llama.cpp or any other OpenAI-compatible server.
# Put in its address and your model's id. If it wants no key, set LOCAL_API_KEY to anything.
version: 1

runtime:
  max_concurrency: 1
  wait_seconds: 45

providers:
  local:
    kind: openai-compatible
    base_url: http://localhost:11434/v1
    allow_insecure_base_url: true
    api_key_ref: env:LOCAL_API_KEY
    models:
      - { id: llama3.1, pricing: { currency: USD, input_per_1m_tokens: 0, output_per_1m_tokens: 0 } }

workflows:
  quick_answer:
    strategy: waterfall
    limits: { max_steps: 1, total_timeout_ms: 300000, max_output_tokens: 8000 }
    steps:
      - { name: answer, provider: local, model: llama3.1, input: original, timeout_ms: 300000, evaluate: [non_empty] }
