# Workflows that run with no key and no network: a mock model's id says how it behaves.
#   mcpd bayze run --config examples/bayze/mock.yaml --workflow review_loop --input Hello
version: 1

runtime:
  wait_seconds: 45

providers:
  mock:
    kind: mock
    # The prices are placeholders; nothing is billed.
    models:
      - { id: mock-success, pricing: &price { currency: USD, input_per_1m_tokens: 1, output_per_1m_tokens: 4 } }
      - { id: mock-second, pricing: *price }
      - { id: mock-third, pricing: *price }
      - { id: mock-rate-limit, pricing: *price }
      - { id: mock-judge, pricing: *price }
      - { id: mock-review-accept, pricing: *price, capabilities: { json_verdict: verified } }
      - { id: mock-review-revise, pricing: *price, capabilities: { json_verdict: verified } }

x-step: &step { provider: mock, model: mock-success, input: original, timeout_ms: 5000, evaluate: [non_empty] }
x-review: &review
  name: review
  provider: mock
  input: review_template
  timeout_ms: 5000
  run_if: always
  gate: structured_review
  review_schema: [verdict, reasons]
x-revise: &revise { <<: *step, name: revise, input: revision_template, run_if: review_verdict_is_revise }
x-limits: &limits { max_steps: 3, total_timeout_ms: 30000, max_output_tokens: 1000, max_cost_usd: 0.10 }

workflows:
  quick_answer:
    strategy: waterfall
    limits: *limits
    steps:
      - { <<: *step, name: answer }

  review_then_revise:
    strategy: waterfall
    limits: *limits
    steps:
      - { <<: *step, name: draft }
      - { <<: *review, model: mock-review-accept }
      - *revise

  # The reviewer is never content, so after two revisions a stronger model has the last word.
  review_loop:
    strategy: waterfall
    limits: { <<: *limits, max_steps: 6, max_revisions: 2 }
    escalate_to: { provider: mock, model: mock-third }
    steps:
      - { <<: *step, name: draft }
      - { <<: *review, model: mock-review-revise }
      - *revise

  # The first model is always rate limited, so the second stands in.
  constrained_writing:
    strategy: waterfall
    limits: { <<: *limits, max_retries_per_step: 1 }
    steps:
      - { <<: *step, name: primary, model: mock-rate-limit, evaluate: [non_empty, { max_chars: 400 }] }
      - { <<: *step, name: fallback, run_if: on_check_failure, evaluate: [non_empty, { max_chars: 400 }] }

  compare_judged:
    strategy: parallel
    limits: *limits
    judge: { provider: mock, model: mock-judge }
    steps: &panel
      - { <<: *step, name: first }
      - { <<: *step, name: second, model: mock-second }
      - { <<: *step, name: third, model: mock-third }

  synthesize:
    strategy: moa
    limits: *limits
    aggregate: { provider: mock, model: mock-success }
    steps: *panel

  weigh_options:
    strategy: debate
    limits: *limits
    stances: [Do it now, Wait]
    judge: { provider: mock, model: mock-third }
    steps:
      - { <<: *step, name: for }
      - { <<: *step, name: against, model: mock-second }

  # Any run reaches this threshold, so a person is asked first.
  needs_approval:
    strategy: waterfall
    profile: { category: demo, quality_tier: fast, description: "One model answers, once a person has approved." }
    limits: { <<: *limits, approval_threshold_usd: 0.001 }
    steps:
      - { <<: *step, name: answer }
