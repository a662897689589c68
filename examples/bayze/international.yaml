# OpenAI, Anthropic and Gemini. Set the three keys, then:
#   mcpd bayze config check --strict --config examples/bayze/international.yaml
# `pricing: catalog` is the vendor's list price; put in your own if it differs.
version: 1

runtime:
  wait_seconds: 45
  daily_budget_usd: 10

providers:
  openai:
    kind: openai-responses
    api_key_ref: env:BAYZE_OPENAI_API_KEY
    models:
      - { id: gpt-6.2-sol, pricing: catalog }
  anthropic:
    kind: anthropic
    api_key_ref: env:BAYZE_ANTHROPIC_API_KEY
    models:
      - { id: claude-sonnet-5-5, pricing: catalog }
  google:
    kind: gemini
    api_key_ref: env:BAYZE_GEMINI_API_KEY
    models:
      - { id: gemini-3.8-flash, pricing: catalog }

x-gpt: &gpt { provider: openai, model: gpt-6.2-sol, timeout_ms: 300000 }
x-claude: &claude { provider: anthropic, model: claude-sonnet-5-5, timeout_ms: 300000 }
x-gemini: &gemini { provider: google, model: gemini-3.8-flash, timeout_ms: 300000 }
x-draft: &draft { input: original, evaluate: [non_empty] }
x-review: &review { name: review, input: review_template, run_if: always, gate: structured_review, review_schema: [verdict, reasons] }
x-revise: &revise { name: revise, input: revision_template, run_if: review_verdict_is_revise, evaluate: [non_empty] }
# Reasoning counts towards the token cap, so it is generous.
x-limits: &limits { max_steps: 3, total_timeout_ms: 900000, max_output_tokens: 16000, max_cost_usd: 2, max_retries_per_step: 1 }

workflows:
  quick_answer:
    strategy: waterfall
    limits: *limits
    steps:
      - { <<: [*gemini, *draft], name: answer }

  review_then_revise:
    strategy: waterfall
    profile: { category: writing, quality_tier: high, description: "Claude drafts and revises; GPT reviews." }
    limits: *limits
    steps:
      - { <<: [*claude, *draft], name: draft }
      - { <<: [*gpt, *review] }
      - { <<: [*claude, *revise] }

  review_then_revise_grounded:
    strategy: waterfall
    profile: { category: research, quality_tier: high, description: "GPT drafts from the web, with citations; Claude reviews." }
    limits: *limits
    steps:
      - { <<: [*gpt, *draft], name: draft, web_search: true }
      - { <<: [*claude, *review], rubric: [every claim has a source, it answers the question] }
      - { <<: [*gpt, *revise], web_search: true }

  review_loop:
    strategy: waterfall
    profile: { category: writing, quality_tier: high, description: "Up to two revisions, then Claude. A person approves each run." }
    limits: { <<: *limits, max_steps: 6, max_revisions: 2, total_timeout_ms: 1800000, approval_threshold_usd: 0.50 }
    escalate_to: *claude
    steps:
      - { <<: [*gemini, *draft], name: draft }
      - { <<: [*gpt, *review] }
      - { <<: [*gemini, *revise] }

  synthesize:
    strategy: moa
    limits: *limits
    aggregate: *claude
    steps:
      - { <<: [*gpt, *draft], name: gpt }
      - { <<: [*claude, *draft], name: claude }
      - { <<: [*gemini, *draft], name: gemini }

  weigh_options:
    strategy: debate
    limits: *limits
    stances: [The first option in the task is better, The second option in the task is better]
    judge: *claude
    steps:
      - { <<: [*gpt, *draft], name: first }
      - { <<: [*gemini, *draft], name: second }

  code_review:
    strategy: moa
    profile: { category: code, quality_tier: high, description: "Three reviewers with different briefs. Pass the code in files." }
    limits: *limits
    aggregate:
      <<: *claude
      prompt: |
        Merge the reviews into one list of findings, the most serious first. Drop any that the code contradicts.

        {{input}}

        {{context}}

        {{previous}}
    steps:
      - { <<: [*claude, *draft], name: correctness, system: You review code for bugs. Give a failing case for each. }
      - { <<: [*gpt, *draft], name: security, system: "You review code for security: untrusted input, rights and secrets." }
      - { <<: [*gemini, *draft], name: design, system: You review code for needless complexity and missing tests. }

  vote:
    strategy: vote
    limits: *limits
    # A reply that is only a word, a number or JSON; or else what is inside the tags that end it.
    extract: '(?is)^\s*(?:[a-z]+|-?[0-9]+(?:\.[0-9]+)?|(?:```[a-z]*\s*)?[\[{](?:"(?:[^"\\]|\\.)*"|true|false|null|[-+.,:0-9e\s\[\]{}])*[\]}][\s`]*)\s*$|.*<answer>(.*)</answer>[\s[:punct:]”»）」。！…--+#%~]*$'
    judge: *claude
    steps:
      - { <<: [*gemini, *draft], name: gemini, samples: 3, system: &answer "End with your whole answer inside one pair of <answer></answer> tags, with no Markdown, LaTeX or full stop, and write nothing after them. If JSON is asked for, reply with that alone." }
      - { <<: [*gpt, *draft], name: gpt, samples: 2, system: *answer }
