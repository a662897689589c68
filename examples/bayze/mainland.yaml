# DeepSeek, Qwen and Doubao. Set the three keys, then:
#   mcpd bayze config check --strict --config examples/bayze/mainland.yaml
# `pricing: catalog` is in US dollars. For your own prices in yuan, give `currency: CNY` and `runtime.fx`.
version: 1

runtime:
  wait_seconds: 45

providers:
  deepseek:
    kind: openai-compatible
    base_url: https://api.deepseek.com/v1
    api_key_ref: env:BAYZE_DEEPSEEK_API_KEY
    quirks: { json_schema: false }
    models:
      - { id: deepseek-flash, pricing: catalog }
  dashscope:
    kind: openai-compatible
    base_url: https://dashscope.aliyuncs.com/compatible-mode/v1
    api_key_ref: env:BAYZE_DASHSCOPE_API_KEY
    quirks: { json_schema: false, quota_is_rate_limit: true }
    models:
      - { id: qwen3.7-plus, pricing: catalog }
  ark:
    kind: openai-compatible
    base_url: https://ark.cn-beijing.volces.com/api/v3
    api_key_ref: env:BAYZE_ARK_API_KEY
    quirks: { token_cap_field: max_completion_tokens }
    models:
      - { id: doubao-seed-2-1-pro-260915, pricing: catalog }

x-deepseek: &deepseek { provider: deepseek, model: deepseek-flash, timeout_ms: 300000 }
x-qwen: &qwen { provider: dashscope, model: qwen3.7-plus, timeout_ms: 300000 }
x-doubao: &doubao { provider: ark, model: doubao-seed-2-1-pro-260915, timeout_ms: 300000 }
x-draft: &draft { input: original, evaluate: [non_empty] }
x-review: &review { name: review, input: review_template, run_if: always, gate: structured_review, review_schema: [verdict, reasons] }
x-revise: &revise { name: revise, input: revision_template, run_if: review_verdict_is_revise, evaluate: [non_empty] }
x-limits: &limits { max_steps: 3, total_timeout_ms: 900000, max_output_tokens: 16000, max_cost_usd: 0.50, max_retries_per_step: 1 }

workflows:
  quick_answer:
    strategy: waterfall
    limits: *limits
    steps:
      - { <<: [*deepseek, *draft], name: answer }

  review_then_revise_cn:
    strategy: waterfall
    profile: { category: writing, quality_tier: high, description: "DeepSeek drafts, Qwen reviews, Doubao revises." }
    limits: *limits
    steps:
      - { <<: [*deepseek, *draft], name: draft }
      - { <<: [*qwen, *review] }
      - { <<: [*doubao, *revise] }

  constrained_writing:
    strategy: waterfall
    profile: { category: writing, quality_tier: fast, description: "At most 400 characters; say so in the task." }
    limits: *limits
    steps:
      - { <<: *qwen, name: primary, input: original, evaluate: &short [non_empty, { max_chars: 400 }] }
      - { <<: *deepseek, name: fallback, input: original, run_if: on_check_failure, evaluate: *short }

  compare_judged:
    strategy: parallel
    limits: *limits
    judge: *doubao
    steps: &pair
      - { <<: [*deepseek, *draft], name: deepseek }
      - { <<: [*qwen, *draft], name: qwen }

  synthesize:
    strategy: moa
    limits: *limits
    aggregate: *doubao
    steps: *pair
