# Finds a hotel in hotels.csv, answers questions about it, and books it.
domain hotels
entities hotels from "hotels.csv" key name

# Users search by an informable slot, and ask about a requestable one.
slot name informable requestable
slot area informable requestable called "area", "part of town", "location"
slot pricerange informable requestable called "price range", "price"
slot parking informable requestable is flag called "parking", "car park"
slot phone requestable called "phone number", "phone"
slot address requestable

synonym "centre": "center", "downtown"
synonym "harbour": "harbor", "waterfront"
synonym "cheap": "inexpensive", "budget"
synonym "moderate": "moderately priced", "mid-range"
synonym "expensive": "luxury", "upmarket"

# The standard intents need no examples.
intent hello, bye, thankyou, inform, request, confirm, affirm, negate, deny, reqalts
intent repeat, restart, cancel
intent inform: "(I need|I'm looking for) (a hotel|somewhere to stay)"

action hello: "Hello! I can find you a hotel by area, price or parking."
action offer: "{name} is in the {area}, in the {pricerange} price range."
action request(area): "Would you like the centre, the harbour or the old town?"

if user confirm(slot) then inform(slot)

# A booking asks for what it needs, reads it back, and calls `book_room` in app.py.
slot arrival is date called "arrival date", "date"
slot nights is number called "number of nights", "nights"

intent book_room:
    "[(can you|I'd like to)] (book|reserve) (a room|it) [for {nights} nights] [from {arrival}]"
    "make a (booking|reservation)"
    "I'll take it"

action book needs name, arrival, nights confirms calls book_room returns reference:
    "You are booked at {name} from {arrival}. Your reference is {reference}."
action request(arrival): "Which day do you arrive?"
action request(nights): "For how many nights?"

if user book_room then book

# Try it: run `budwood chat bot.bud --watch bot.dm`, uncomment these lines, and save.
# intent ask_pets: "can I bring (my dog|a pet)", "(are|do you allow) (dogs|pets) [allowed]"
# action say_pets: "Dogs are welcome at all our hotels."
# if user ask_pets then say_pets and continue

test "finds a hotel and answers questions about it"
    user "somewhere cheap in the centre with parking"
    system offer says "The Coach House"
    user "what's the phone number?"
    system inform(phone) says "01632 960101"
    user "is it in the harbour?"
    system inform(area) says "No"

test "books a room"
    user "tell me about the Lantern Inn"
    system offer
    user "book a room for 2 nights"
    system request(arrival)
    user "tomorrow"
    system confirm(book)
    user "yes"
    system book says "Lantern Inn"
