# All three on one port:
#   MCPD_TOKEN=... mcpd serve --http decisionping bayze responses --config examples/mcpd.yaml
# The Bayze workflow `needs_approval` then waits for a yes in the inbox or a linked chat.

http:
  listen: 127.0.0.1:8750
  # public_url: https://agents.example.com
  # trusted_proxies: [127.0.0.1]

# SQLite in the data folder, unless you name a database.
decisionping:
  # database_url: env:DATABASE_URL
  # email: { smtp_url: "env:SMTP_URL", from: ping@example.com }
  # ntfy: { url: "https://ntfy.example.com" }

# A section is its settings, or the path of a file that has them.
bayze: bayze/mock.yaml

# Calls need OPENAI_API_KEY.
responses:
  request:
    wait_seconds: 45
