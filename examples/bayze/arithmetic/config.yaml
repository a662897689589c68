# Workflows to compare with `eval` on tasks.csv: SmolLM2 served by Ollama. Set LOCAL_API_KEY to anything.
# The prices are made up, in proportion to the models' sizes.
version: 1

x-step: &step
  provider: local
  prompt: "{{input}} Answer in one short sentence, and write numbers in digits."
  timeout_ms: 300000
x-limits: &limits { max_steps: 2, total_timeout_ms: 600000, max_output_tokens: 96 }
x-number: &number '\d+'

providers:
  local:
    kind: openai-compatible
    base_url: http://127.0.0.1:11434/v1
    allow_insecure_base_url: true
    api_key_ref: env:LOCAL_API_KEY
    models:
      - { id: smollm2-1.7b, pricing: { currency: USD, input_per_1m_tokens: 1.7, output_per_1m_tokens: 1.7 } }
      - { id: smollm2-360m, pricing: { currency: USD, input_per_1m_tokens: 0.36, output_per_1m_tokens: 0.36 } }

workflows:
  one_sample:
    strategy: vote
    extract: *number
    limits: *limits
    steps:
      - { <<: *step, name: answer, model: smollm2-1.7b, temperature: 0.7 }
  greedy:
    strategy: vote
    extract: *number
    limits: *limits
    steps:
      - { <<: *step, name: answer, model: smollm2-1.7b, temperature: 0 }
  vote_of_five:
    strategy: vote
    extract: *number
    limits: *limits
    steps:
      - { <<: *step, name: answer, model: smollm2-1.7b, temperature: 0.7, samples: 5 }
  cascade:
    strategy: cascade
    extract: *number
    limits: *limits
    steps:
      - { <<: *step, name: cheap, model: smollm2-360m, temperature: 0.7, samples: 3 }
      - { <<: *step, name: dear, model: smollm2-1.7b, temperature: 0 }
