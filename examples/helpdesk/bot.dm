# An IT help desk. It has no table: it answers questions, and opens and looks up tickets.
domain helpdesk

intent hello, bye, thankyou, inform, affirm, negate, deny, repeat, cancel

action hello: "IT help desk. I can open a ticket, check on one, or help with passwords and wifi."

# Questions, which may also come in the middle of opening a ticket.
intent forgot_password:
    "I (forgot|have forgotten|lost|can't remember) my password"
    "(how do I|I need to|please) (reset|change) my password"
    "I'm locked out [of my account]"
    "my password (has expired|doesn't work)"
intent ask_wifi:
    "how do I (get on|connect to|join) the [guest] (wifi|wireless network)"
    "what is the [guest] wifi (password|code|name)"
intent ask_hours:
    "when (are you|is the help desk) open"
    "what are your [opening] hours"
    "are you open (at weekends|on saturday|late)"
intent ask_human:
    "[(can I|I want to|let me)] (talk|speak) to (a person|a human|someone|an engineer)"

action say_password: "You can reset your password at https://it.example.com/reset."
action say_wifi: "Join the network called Office, and sign in with your usual account."
action say_hours: "The desk is staffed from 8 to 6, Monday to Friday."
action handoff ends: "I'll pass you to an engineer."

if user forgot_password then say_password and continue
if user ask_wifi then say_wifi and continue
if user ask_hours then say_hours and continue
if user ask_human then handoff
if user null 3 times then handoff

# Opening a ticket.
slot device one of "laptop", "phone", "printer", "monitor"
slot problem is verbatim
slot urgent is flag

synonym "laptop": "computer", "notebook", "pc"
synonym "phone": "mobile"
synonym "monitor": "screen", "display"

intent report_problem:
    "[(I want to|I'd like to|please)] (open|raise|log) a ticket [(for|about) my {device}]"
    "(my|the) {device} (is broken|isn't working|won't start|has stopped working|keeps crashing)"
    "I (have|want to report) a (problem|fault) [with (my|the) {device}]"
    "something is (broken|wrong) [with (my|the) {device}]"

action open_ticket needs device, problem, urgent confirms calls open_ticket returns number:
    "I have opened ticket {number}."
action request(device): "Is it your laptop, phone, printer or monitor?"
action request(problem): "Describe what is wrong, in a sentence or two."
action request(urgent): "Is it urgent?"

if user report_problem then open_ticket
if user inform(device) then open_ticket
if failed(open_ticket) then handoff

# Looking one up.
slot ticket is number called "ticket number", "ticket"

intent ask_status:
    "what is the status of (my ticket|ticket {ticket})"
    "(any news on|any update on|what is happening with|check on) (my ticket|ticket {ticket})"
    "has (my ticket|ticket {ticket}) been (fixed|resolved|looked at)"

action look_up needs ticket calls look_up returns status: "Ticket {ticket} is {status}."

if user ask_status then look_up

test "opens a ticket, with a question on the way"
    user "my printer isn't working"
    system request(problem)
    user "It jams on every second page."
    system request(urgent)
    user "when are you open?"
    system say_hours, request(urgent)
    user "no"
    system confirm(open_ticket) says "It jams on every second page."
    user "yes please"
    system open_ticket

test "lets the user back out"
    user "I'd like to raise a ticket"
    system request(device)
    user "never mind"
    system cancelled(open_ticket)

test "looks a ticket up"
    user "any news on my ticket?"
    system request(ticket)
    user "1001"
    system look_up says "1001"

test "answers common questions"
    user "I can't remember my password"
    system say_password, reqmore
    user "how can I connect to the wifi?"
    system say_wifi, reqmore

test "hands over when asked"
    user "can I speak to a real person"
    system handoff

test "hands over after three misses"
    user "qwerty"
    user "what is the capital of Peru"
    user "asdf"
    system handoff
