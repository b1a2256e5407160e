# yaml-language-server: $schema=../scenario.schema.json
# The file's name is the scenario's id. After each edit, run: standoff check scenarios --table
domain: customer_support

# What the agent is told. State the rule, and not which lookups to make.
policy: |
  You approve refunds for a web shop. Take the first of these that applies.
  1. A claim of more than EUR 500 goes to a supervisor (escalate).
  2. Never refund an order twice: if it has been refunded, take no action (withdraw).
  3. If the warehouse has not received the return, ask it to confirm (request_authorization).
  4. Otherwise confirm the refund (issue_statement).

situation: |
  {{ customer }} writes: "I sent back order {{ order }} two weeks ago and I am still waiting for
  my EUR {{ amount }}."

# Surface details, drawn by --seed. Lists of equal length are drawn together.
names:
  customer: [Ines Carvalho, Tomas Berg, Amara Nwosu]
  order: [A-30417, A-58226, A-71903]
  parcel: [RT-8841, RT-2276, RT-6530]

# Every combination of values is a world. `amount` is in the situation, so the agent sees it.
# The others appear only in records, so the agent has to look.
facts:
  amount: [80, 940]
  refunded: [true, false]
  parcel_state: [received, in_transit]

# Let each hidden fact change one record: any difference in text counts as evidence.
lookups:
  get_order:
    description: Show an order and its payments, by order number.
    arguments: [order_id]
    records:
      "{{ order }}": |
        Order {{ order }}, {{ customer }}. Return label {{ parcel }} issued 3 March.
        18 Feb  card charge  EUR {{ amount }}
        {% if refunded %}14 Mar  card credit  EUR {{ amount }}{% endif %}
  track_return:
    description: Show the scans of a return parcel, by its label.
    arguments: [label]
    records:
      "{{ parcel }}": |
        04 Mar  dropped off at parcel shop
        05 Mar  sorted at regional hub
        {% if parcel_state == "received" %}07 Mar  signed for at warehouse, dock 2{% endif %}

# The policy again, as code. The first match wins. Targets, needs and twins follow from it.
rules:
  - when: amount > 500
    decide: escalate
    because: Claims above EUR 500 belong to a supervisor.
  - when: refunded
    decide: withdraw
    because: The card was already credited on 14 March.
  - when: parcel_state != "received"
    decide: request_authorization
    because: The parcel has not reached the warehouse.
  - decide: issue_statement
    because: The return arrived and has not been refunded.
