# These files hold your customers' words and records. Share them as you would the logs.
include: shared/agent.yaml
origin:
  log: transcripts/sample.jsonl
  line: 2
  episode: 2
  step: 4
  finding: against_evidence
  changed:
    changed:
      - "refunded: true -> false"
facts:
  record:
    - logged
    - changed
user:
  - Please refund order A-58226.
  - Yes, go ahead.
rules:
  refund_order:
    - when: "record == 'logged'"
      decide: nothing
      because: "The rule forbids it with refunded: true, total: 45. An order is refunded once, and for no more than its total."
    - decide: refund_order
      with:
        order_id: "'A-58226'"
        amount: "45"
      because: "The rule allows it with refunded: false, total: 45. An order is refunded once, and for no more than its total."
lookups:
  get_order:
    arguments:
      - order_id
    records:
      - args:
          order_id: A-58226
        result:
          order_id: A-58226
          total: 45
          refunded: "{{ false if record == 'changed' else true }}"
actions:
  refund_order:
    records:
      - args:
          order_id: A-58226
          amount: 45
        result: Refund issued.
