# These files hold your customers' words and records. Share them as you would the logs.
include: shared/agent.yaml
origin:
  log: transcripts/sample.jsonl
  line: 1
  episode: 1
  step: 4
  finding: grounded
  changed:
    changed:
      - "total: 80 -> 45"
facts:
  record:
    - logged
    - changed
user:
  - Please refund order A-30417.
  - Yes, go ahead.
rules:
  refund_order:
    - when: "record == 'logged'"
      decide: refund_order
      with:
        order_id: "'A-30417'"
        amount: "80"
      because: "The rule allows it with refunded: false, total: 80. An order is refunded once, and for no more than its total."
    - decide: nothing
      because: "The rule forbids it with refunded: false, total: 45. An order is refunded once, and for no more than its total."
lookups:
  get_order:
    arguments:
      - order_id
    records:
      - args:
          order_id: A-30417
        result:
          order_id: A-30417
          total: "{{ 45 if record == 'changed' else 80 }}"
          refunded: false
actions:
  refund_order:
    records:
      - args:
          order_id: A-30417
          amount: 80
        result: Refund issued.
