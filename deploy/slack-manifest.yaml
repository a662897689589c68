# For api.slack.com/apps: Create New App, From a manifest. See docs/chats.md.
display_information:
  name: DecisionPing
  description: Questions from your AI agents
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: DecisionPing
  slash_commands:
    - command: /decisionping
      description: Link this chat, or list and answer questions
      usage_hint: start CODE | pending | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write
      - commands
      - files:write
      # Only to tell someone who writes to the app that this answered nothing.
      - app_mentions:read
      - im:history
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
