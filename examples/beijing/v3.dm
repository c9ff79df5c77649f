# The second extension: the 14 user actions of the paper's table 3, with the rules of its table 4.
include "v2.dm"

slot without_waiting informable is flag called "seating without waiting", "no queue"
slot carryout informable requestable is flag called "carryout service", "takeaway"
slot good_for_dating informable requestable is flag called "a romantic setting"
slot private_room informable requestable is flag called "a private room", "private rooms"
slot internet informable requestable is flag called "internet", "wifi"
slot waiting_line requestable is number called "waiting line", "queue"
slot discount requestable
slot business_hours requestable called "business hours", "opening hours"

intent take_taxi:
    "[please] (call|get|order) [me] a (taxi|cab) [there]"
    "I (need|want) a (taxi|cab) [to get there]"
intent book_table:
    "[please] (book|reserve) [me] a table [there]"
    "I would like to make a (booking|reservation)"

action taxi needs name confirms calls order_taxi: "A taxi to {name} is on its way."
action book needs name confirms calls book_table: "Your table at {name} is booked."
action confirm(taxi): "Shall I order a taxi to {name}?"
action confirm(book): "Shall I book a table at {name}?"

if user take_taxi then taxi
if user book_table then book
if user inform(slot) then offer for slot in without_waiting, carryout, good_for_dating,
    private_room, internet
if user request(slot) then inform(slot) for slot in waiting_line, discount, business_hours
if user confirm(slot) then inform(slot) for slot in carryout, good_for_dating, private_room,
    internet

test "finds a private room, and orders a taxi"
    user inform(cuisine = "hotpot"), inform(private_room = true)
    system offer
    user "get me a taxi"
    system confirm(taxi)
    user "yes"
    system taxi says "on its way"
