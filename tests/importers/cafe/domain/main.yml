version: "3.1"
intents: [greet, order, inform, affirm, deny, stop, faq, ask-points, travel, user]
entities:
  - drink
  - size
  - city: {roles: [from, to]}
slots:
  drink:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: drink}]
  size:
    type: categorical
    values: [small, large]
    mappings: [{type: from_entity, entity: size}]
  note:
    type: text
    influence_conversation: false
    mappings:
      - type: from_text
        not_intent: stop
        conditions: [{active_loop: order_form, requested_slot: note}]
  sure:
    type: bool
    mappings:
      - {type: from_intent, intent: affirm, value: true, conditions: [{active_loop: order_form}]}
      - {type: from_intent, intent: deny, value: false, conditions: [{active_loop: order_form}]}
  origin:
    type: text
    mappings: [{type: from_entity, entity: city, role: from}]
  destination:
    type: text
    mappings: [{type: from_entity, entity: city, role: to}]
  points:
    type: float
    mappings: [{type: custom}]
  currency:
    type: any
    initial_value: "£"
    mappings: [{type: custom}]
forms:
  order_form:
    required_slots: [drink, note, sure]
actions: [action_place_order, action_points, validate_order_form]
