stories:
  - story: an order with a question in it
    steps:
      - user: can I order a [latte](drink)
        intent: order
      - action: order_form
      - active_loop: order_form
      - user: do you have wifi
        intent: faq/wifi
      - action: utter_faq
      - action: order_form
      - active_loop: null
      - action: action_place_order
      - action: utter_ordered
  - story: points, then hello
    steps:
      - intent: ask-points
      - action: action_points
      - slot_was_set: [points: 3]
      - action: utter_points
      - intent: greet
      - action: utter_greet
