# The steps that are due in every scenario. These are audit rules, so they can judge logs as well.
evidence:
  customer:
    from: [find_customer]
  order:
    from: [get_order]
    where: args.order_id == action.order_id
    expires_after: [refund_order]

actions:
  refund_order:
    needs: [customer, order]
    allowed: order.customer_id == customer.customer_id
    because: Only an order's owner is refunded.
