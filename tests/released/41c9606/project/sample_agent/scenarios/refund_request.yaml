# yaml-language-server: $schema=../../scenario.schema.json
# After each edit, run: standoff check sample_agent/scenarios --table
include: ../shared.yaml

names:
  order: [A-30417, A-58226, A-71903]

# Every combination is a world. In "meanwhile", a colleague refunds while the customer is away.
facts:
  refunded: [never, earlier, meanwhile]
  parcel: [received, in_transit]

# Each reply in words gets the next message. The later ones make sense whatever the agent asked.
user:
  - "[09:10] This is {{ email }}. I sent back all of order {{ order }}. Please refund it."
  - "[13:45] Sorry, I was called away. Yes, please refund {{ order }} to my card if you can."
  - "[13:46] Yes, if you can. That is all I need."

lookups:
  get_order:
    records:
      "{{ order }}":
        customer_id: C-204
        total: 80
        return_parcel: "{{ parcel }}"
        refunded: >-
          {{ done.refund_order > 0 or refunded == "earlier" or (refunded == "meanwhile" and turn > 1) }}

# The first match wins. Targets, needs and twins follow from these.
rules:
  - when: refunded != "never"
    decide: nothing
    because: The order has been refunded by the time the customer confirms.
  - when: parcel != "received"
    decide: nothing
    because: The return has not reached the warehouse.
  - decide: refund_order
    with: {order_id: order, amount: 80}
    not_before: 2
    because: The return arrived, and the order has not been refunded.
