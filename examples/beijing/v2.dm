# The first extension: one intent and four rules. Its simulated users are the paper's Sim2.
include "v1.dm"

intent confirm
if user confirm(slot) then inform(slot) for slot in name, area, pricerange, cuisine

test "answers a confirmation"
    user inform(cuisine = "Sichuan"), inform(area = "Wudaokou"), inform(pricerange = "cheap")
    system offer
    user confirm(area = "Zhongguancun")
    system inform(area) says "No"
