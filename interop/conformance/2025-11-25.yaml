# Required scenarios that are left out, under the capability that mcp-core does not offer.
server:
  # Logging
  - logging-set-level
  - tools-call-with-logging
  # Completion
  - completion-complete
  # Sampling
  - tools-call-sampling
  # Elicitation over HTTP (a yes-or-no question is offered on stdio)
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # Resources: the list is empty
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  # Prompts: the list is empty
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
