evidence:
  order:
    from: [get_order]
    where: args.order_id == action.order_id
    expires_after: [refund_order]
actions:
  refund_order:
    needs: [order]
    allowed: order.returned and not order.refunded
    because: An order is refunded once, after it has come back.
