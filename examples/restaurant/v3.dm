# Postcodes, and booking a table through the application's own `reserve` function.
include "v2.dm"

slot postcode requestable called "postcode", "post code"
if user request(postcode) then inform(postcode)

slot people is number called "number of people", "party size"
slot time is time

intent cancel
intent book_table:
    "[can you] (book|reserve) a table [for {people}] [at {time}]"
    "(I'd|we'd) like a table [for {people} people] [at {time}]"
    "make a (booking|reservation) [there]"

action book needs name, people, time confirms calls reserve returns reference:
    "Your table for {people} at {name} is booked for {time}. Quote {reference} at the door."
action request(people): "How many of you will there be?"
action confirm(book): "{name}, {people} people, {time}. Shall I book it?"

if user book_table then book

test "books the place on offer"
    user inform(food = "thai")
    user inform(area = "north")
    system offer says "Little Tuk Tuk"
    user "book a table for 4 at 19:30"
    system confirm(book)
    user "yes"
    system book
