version: "3.1"
responses:
  utter_greet:
    - text: "Hello \uD83D\uDC4B"
    - text: Hi!
  utter_ask_drink:
    - text: Which drink?
      buttons:
        - {title: The usual, payload: '/inform{{"drink": "flat white"}}'}
  utter_ask_note:
    - text: Any note for the barista?
  utter_ask_order_form_sure:
    - text: One {drink} for {currency}3?
  utter_ordered:
    - text: Your {drink} is on its way.
  utter_not_ordered:
    - text: Nothing was ordered.
  utter_ask_go_on:
    - text: Shall we go on?
  utter_stopped:
    - text: Stopped.
  utter_points:
    - text: You have {points} points.
  utter_small:
    - text: Small is 200 ml.
  utter_large:
    - text: Large is 400 ml.
  utter_route:
    - text: From {origin} to {destination}.
    - text: To our own town, at last.
      condition: [{type: slot, name: destination, value: Leeds}]
    - text: Only in Slack
      channel: slack
  utter_odd:
    - text: 'Say "{{hi}}" [or] (a|b) \n {not a name}'
  utter_faq/hours:
    - text: Nine to five.
  utter_faq/wifi:
    - text: The password is on the wall.
