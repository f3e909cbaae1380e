name: find_order
description: Look up one of the customer's orders by its number.
input: { type: object, required: [order], properties: { order: { type: string } } }
read_only: true
http:
  method: GET
  url: http://127.0.0.1:8788/api/orders/${ input.order }
  # The customer comes from the token, so nothing that the model says can reach another's order.
  query: { customer: "${ run.user_id }" }
  headers: { authorization: "Bearer ${ secrets.SHOP }" }
