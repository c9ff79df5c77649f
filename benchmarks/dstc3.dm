# The tourist information domain of DSTC3, as an extension of DSTC2's restaurants.
include "restaurant_v2.dm"

entities restaurants from "venues.json" key name

slot type informable requestable called "type", "kind of place"
slot near informable requestable called "near", "landmark"
slot childrenallowed informable requestable is flag called "children", "kids"
slot hasinternet informable requestable is flag called "internet", "internet connection"
slot hastv informable requestable is flag called "television", "tv"
slot price requestable

synonym "coffeeshop": "coffee shop", "cafe"
