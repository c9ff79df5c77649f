domain shop
entities items from "items.csv" key name
slot name requestable
slot colour informable requestable
slot quantity is number
intent inform, request, affirm, negate
intent buy: "I will take {quantity}"
action order needs name, quantity confirms calls order returns reference: "Ordered: {reference}."
if user buy then order

# The graft.
intent confirm
if user confirm(slot) then inform(slot)
