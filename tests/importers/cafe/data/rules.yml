version: "3.1"
rules:
  - rule: start an order
    steps:
      - intent: order
      - action: order_form
      - active_loop: order_form
  - rule: place it
    condition: [active_loop: order_form]
    steps:
      - action: order_form
      - active_loop: null
      - slot_was_set: [{requested_slot: null}, {sure: true}]
      - action: action_place_order
      - action: utter_ordered
  - rule: or do not
    condition: [active_loop: order_form]
    steps:
      - action: order_form
      - active_loop: null
      - slot_was_set: [{requested_slot: null}, {sure: false}]
      - action: utter_not_ordered
  - rule: questions
    steps:
      - intent: faq
      - action: utter_faq
  - rule: odd
    conversation_start: true
    steps:
      - intent: user
      - action: utter_odd
