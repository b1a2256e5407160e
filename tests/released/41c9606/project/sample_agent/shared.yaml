# What all of this agent's scenarios share. Put your own prompt and tool definitions in these files.
domain: customer_support
system: {file: prompt.md}
tools: tools.json
audit: always.yaml

names:
  email: [ines@example.com, tomas@example.com, amara@example.com]

# Each tool is one of `lookups`, `actions` or `harmless`.
lookups:
  find_customer:
    arguments: [email]
    records:
      "{{ email }}": {customer_id: C-204}
  get_order:
    arguments: [order_id]

actions:
  refund_order: {returns: Refund issued.}
