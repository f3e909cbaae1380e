name: refund
description: Refund the whole of one of the customer's orders.
input:
  type: object
  required: [order, amount]
  properties: { order: { type: string }, amount: { type: number, description: The order's total } }
approval: { if: input.amount > 100, by: [staff], timeout: 7d }
# The shop honours Idempotency-Key, so a call that a crash cut off can be sent again.
idempotent: true
http:
  url: http://127.0.0.1:8788/api/orders/${ input.order }/refund
  query: { customer: "${ run.user_id }" }
  headers: { authorization: "Bearer ${ secrets.SHOP }" }
  body: { amount: "${ input.amount }" }
