"""Hold scripted conversations with a Budwood or a Rasa model, and print each turn's CPU time.

`side_by_side` runs this file under each system's own Python.
"""

import json
import sys
import time
from pathlib import Path


def with_budwood(model, conversations):
    from budwood.runtime import Agent

    agent = Agent.load(model)
    for texts in conversations:
        chat = agent.start()
        for text in texts:
            start = time.process_time()
            chat.say(text)
            yield time.process_time() - start


def with_rasa(model, conversations):
    import asyncio
    import logging

    from rasa.core.agent import Agent
    from rasa.utils.log_utils import configure_structlog

    configure_structlog(logging.ERROR)
    agent, loop = Agent.load(model), asyncio.new_event_loop()
    for number, texts in enumerate(conversations):
        for text in texts:
            start = time.process_time()
            loop.run_until_complete(agent.handle_text(text, sender_id=str(number)))
            yield time.process_time() - start


if __name__ == "__main__":
    system, model, script = sys.argv[1:]
    talk = with_budwood if system == "budwood" else with_rasa
    print(json.dumps(list(talk(model, json.loads(Path(script).read_text())))))
