# People ask "is it in the centre?", and the first version does not understand.
include "v1.dm"

intent confirm
if user confirm(slot) then inform(slot)
