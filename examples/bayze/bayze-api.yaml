# The Bayze API: one prepaid key, in BAYZE_API_KEY, for several vendors' models.
# The prices and the model ids are placeholders: `mcpd bayze models` lists the ids that it has.
version: 1

runtime:
  wait_seconds: 45

providers:
  bayze:
    kind: openai-compatible
    mode: bayze_api
    base_url: https://app.lanwealth.com/v1
    api_key_ref: env:BAYZE_API_KEY
    models:
      - { id: deepseek-chat, pricing: &price { currency: USD, input_per_1m_tokens: 0.5, output_per_1m_tokens: 2 } }
      - { id: qwen-plus, pricing: *price }

x-writer: &writer { provider: bayze, model: deepseek-chat, timeout_ms: 90000, evaluate: [non_empty] }
x-limits: &limits { max_steps: 3, total_timeout_ms: 240000, max_output_tokens: 2000, max_cost_usd: 0.10 }

workflows:
  quick_answer:
    strategy: waterfall
    limits: *limits
    steps:
      - { <<: *writer, name: answer, input: original }

  review_then_revise:
    strategy: waterfall
    limits: *limits
    steps:
      - { <<: *writer, name: draft, input: original }
      - name: review
        provider: bayze
        model: qwen-plus
        input: review_template
        timeout_ms: 90000
        run_if: always
        gate: structured_review
        review_schema: [verdict, reasons]
      - { <<: *writer, name: revise, input: revision_template, run_if: review_verdict_is_revise }
