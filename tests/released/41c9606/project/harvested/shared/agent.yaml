# These files hold your customers' words and records. Share them as you would the logs.
# Tools without an audit rule were classed by their names, so check them.
# Logs whose prompt has the digest 12ae32cb get the one below.
domain: harvested
system: null
tools: tools.json
audit: audit.yaml
other_actions: audit
lookups:
  get_order: {}
actions:
  refund_order: {}
