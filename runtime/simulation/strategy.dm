# What a bot does where its own rules and advice are silent. The first line that applies decides.
# A line that names something which the bot lacks never applies.

# Answer what was asked.
advise if user request(slot) then inform(slot)
advise if user confirm(slot) then inform(slot)

# Courtesies.
advise if user bye then bye
advise if user bye then reqmore  # when it is too doubtful to hang up on
advise if user null then repeat
advise if user negate and system reqmore and not user inform and not user reqalts then bye
advise if user affirm and system reqmore and not user inform and not user reqalts then hello
advise if user hello and not user inform and not user request and not user reqalts then hello
advise if user restart and not user inform then hello
advise if user thankyou and not user inform and not user reqalts then reqmore
advise if user cancel and not user inform then reqmore

# Say it again.
advise if user repeat and system request(slot) then request(slot)
advise if user repeat and system confirm(slot) then confirm(slot)
advise if user repeat and system select(slot) then select(slot)
advise if user repeat and system inform(slot) then inform(slot)
advise if user repeat and system offer then offer
advise if user repeat and system hello then hello

# Settle doubts, but never put the same one twice running.
advise if user inform(slot) and confidence(slot) < 0.75 then confirm(slot)
advise if confidence(slot) >= 0.15 and confidence(slot) < 0.75 and not system confirm(slot)
    then confirm(slot)
advise if user negate and system confirm(slot) and not known(slot) then request(slot)
advise if user deny(slot) and not known(slot) then request(slot)

# Search. An offer draws out a forgotten wish sooner than questions do.
advise nomatch
advise if user reqalts and offered then offer
advise if known(slot) then offer
advise if earlier system request and (user request or user confirm or user reqalts) then offer
advise if not offered and not known(slot) and not earlier system request(slot) then request(slot)
advise offer

advise reqmore
