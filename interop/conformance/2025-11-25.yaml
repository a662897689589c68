# Required scenarios that are left out, under the capability that mcp-core does not offer.
server:
  # Logging
  - logging-set-level
  - tools-call-with-logging
  # Sampling
  - tools-call-sampling
  # Elicitation over HTTP (a yes-or-no question is offered on stdio)
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
