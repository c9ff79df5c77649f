version: "3.1"
stories:
  - story: greeting
    steps:
      - intent: greet
      - action: utter_greet
  - story: pause
    steps:
      - intent: order
      - action: order_form
      - active_loop: order_form
      - intent: stop
      - action: utter_ask_go_on
      - checkpoint: paused
  - story: go on
    steps:
      - checkpoint: paused
      - or: [intent: affirm, intent: greet]
      - action: order_form
      - active_loop: order_form
  - story: give up
    steps:
      - checkpoint: paused
      - intent: deny
      - action: action_deactivate_loop
      - active_loop: null
      - action: utter_stopped
  - story: points
    steps:
      - intent: ask-points
      - action: action_points
      - slot_was_set: [points: 12]
      - action: utter_points
  - story: small
    steps:
      - intent: inform
        entities: [size: small]
      - action: utter_small
  - story: large
    steps:
      - intent: inform
        entities: [size: large]
      - action: utter_large
  - story: route
    steps:
      - intent: travel
        entities:
          - {city: York, role: from}
          - {entity: city, value: Hull, role: to}
      - action: utter_greet
      - action: utter_route
