version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hello
      - good morning
      - hi there
  - intent: order
    examples: |
      - I want to order
      - can I order a [latte](drink)
      - get me a [cuppa]{"entity": "drink", "value": "tea"}
  - intent: inform
    examples: |
      - [mocha](drink)
      - how big is a [small](size) one
      - how big is a [big](size:large) one
  - intent: affirm
    examples:
      - text: yes
      - text: go ahead
  - intent: deny
    examples: |
      - no
  - intent: stop
    examples: |
      - stop
      - hold on a moment
  - intent: ask-points
    examples: |
      - how many loyalty points do I have
  - intent: travel
    examples: |
      - deliver from [York]{"entity": "city", "role": "from"} to [Hull]{"entity": "city", "role": "to"}
  - intent: user
    examples: |
      - {braces} and [brackets] "quoted" (a|b) \o/
  - intent: faq/hours
    examples: |
      - when are you open
      - what are your opening hours
  - intent: faq/wifi
    examples: |
      - what is the wifi password
      - do you have wifi
  - synonym: espresso
    examples: |
      - expresso
  - lookup: drink
    examples: |
      - macchiato
  - regex: postcode
    examples: |
      - \d{5}
