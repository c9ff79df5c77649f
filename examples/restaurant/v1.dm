# A guide to the restaurants of an invented town.
domain restaurant
entities restaurants from "restaurants.csv" key name

slot food informable requestable called "food", "cuisine", "kind of food"
slot area informable requestable called "area", "part of town"
slot pricerange informable requestable called "price range", "price"
slot name informable requestable
slot phone requestable called "phone number", "phone", "number"
slot address requestable

synonym "centre": "center", "town centre", "downtown"
synonym "cheap": "inexpensive", "budget"
synonym "moderate": "moderately priced", "mid-range"
synonym "expensive": "upmarket", "fancy"

intent hello, bye, thankyou, inform, request, affirm, negate, deny, reqalts
intent request(address):
    "where is it"
    "how do I get there"
intent request(phone): "how do I ring them"

action hello: "Hello! I can find you a restaurant by food, area or price."
action offer: "{name} serves {food} food in the {area} of town."
action request(food): "What would you like to eat?"
action request(area): "Which part of town suits you?"

test "finds a place and gives its number"
    user "cheap italian food in the centre"
    system offer says "Two Olives"
    user "what is the phone number"
    system inform(phone) says "01632"
