# A library's bot. The application supplies the live catalogue, and books.csv is only a sample.
domain library
entities books from "books.csv" key title

slot title informable requestable
slot genre informable requestable called "genre", "kind of book"
slot author informable requestable called "author", "writer"

intent hello, bye, thankyou, inform, request, affirm, negate, deny, reqalts, cancel
intent request(author): "who wrote it"
intent borrow:
    "[(can I|I'd like to)] (borrow|take out|reserve) (it|that one|{title})"
    "I'll take it"

action hello: "Hello! What would you like to read?"
action offer: "We have {title}, by {author}."
action lend needs title confirms calls lend returns due: "{title} is yours until {due}."
action confirm(lend): "Shall I lend you {title}?"

if user borrow then lend

test "lends the book on offer"
    user "something by Jane Austen"
    system offer says "Emma"
    user "I'd like to borrow it"
    system confirm(lend)
    user "yes"
    system lend
