# The Bayze API: one prepaid key, in BAYZE_API_KEY, for several vendors' models.
# `mcpd bayze models` lists the ids that it has. The prices are the makers' own; it bills in points.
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
      - { id: deepseek-flash, pricing: catalog }
      - { id: qwen3.7-plus, pricing: catalog }

x-writer: &writer { provider: bayze, model: deepseek-flash, timeout_ms: 300000, evaluate: [non_empty] }
x-limits: &limits { max_steps: 3, total_timeout_ms: 900000, max_output_tokens: 16000, max_cost_usd: 0.50 }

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
        model: qwen3.7-plus
        input: review_template
        timeout_ms: 300000
        run_if: always
        gate: structured_review
        review_schema: [verdict, reasons]
      - { <<: *writer, name: revise, input: revision_template, run_if: review_verdict_is_revise }
