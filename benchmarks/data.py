"""Where the public corpora are. Their licences keep them out of this repository."""

import os
from pathlib import Path

# A folder with `data/` (one subfolder for each corpus) and `bots/` (the bots measured on them).
CORPORA = Path(os.environ.get("BUDWOOD_CORPORA", Path(__file__).parents[2] / "shared"))
DATA = CORPORA / "data"
BOTS = CORPORA / "bots"
