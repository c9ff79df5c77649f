"""An application with a bot inside it: `python library.py bot.bud`.

The catalogue, the loans and the conversations are all in the application's own database.
"""

import csv
import sqlite3
import sys
from datetime import date, timedelta
from pathlib import Path

from budwood.runtime import Agent, Call, Refused

MOST_LOANS = 2
SCHEMA = """
CREATE TABLE books (title TEXT PRIMARY KEY, author TEXT, genre TEXT);
CREATE TABLE loans (key TEXT PRIMARY KEY, title TEXT UNIQUE, member TEXT, due TEXT);
CREATE TABLE chats (member TEXT PRIMARY KEY, state TEXT);
"""


class Library:
    def __init__(self, model: str | Path) -> None:
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.db.executescript(SCHEMA)
        with Path(__file__).with_name("books.csv").open(encoding="utf-8") as file:
            rows = csv.DictReader(file)
            self.db.executemany("INSERT INTO books VALUES (:title, :author, :genre)", rows)
        self.agent = Agent.load(model, calls={"lend": self.lend}, entities=self.search)

    def answer(self, member: str, text: str) -> str:
        """One message in and one out, as in a web handler. Only the database remembers."""
        stored = self.db.execute("SELECT state FROM chats WHERE member = ?", [member]).fetchone()
        if stored:
            chat = self.agent.resume(stored["state"])
        else:
            chat = self.agent.start(context={"member": member})
        reply = chat.say(text)
        self.db.execute("REPLACE INTO chats VALUES (?, ?)", [member, chat.dump()])
        return reply.text

    def search(self, wanted: dict[str, str]) -> list[dict[str, str]]:
        """The books on the shelf that fit what the member has asked for."""
        found = self.db.execute(
            """SELECT * FROM books WHERE title NOT IN (SELECT title FROM loans)
            AND title = coalesce(?, title) AND author = coalesce(?, author)
            AND genre = coalesce(?, genre)""",
            [wanted.get("title"), wanted.get("author"), wanted.get("genre")],
        )
        return [dict(row) for row in found]

    def lend(self, call: Call) -> dict[str, str]:
        title, member = call.slots["title"], call.context["member"]
        # A repeated attempt at one loan has the same key.
        if loan := self.db.execute("SELECT due FROM loans WHERE key = ?", [call.key]).fetchone():
            return {"due": loan["due"]}
        loans = self.db.execute("SELECT title FROM loans WHERE member = ?", [member]).fetchall()
        if len(loans) >= MOST_LOANS:
            raise Refused(f"You have {len(loans)} books out already. Please return one first.")
        if not self.search({"title": title}):
            raise Refused(f"Sorry, {title} is not on the shelf.")
        due = f"{date.today() + timedelta(weeks=3):%d %B}"
        self.db.execute("INSERT INTO loans VALUES (?, ?, ?, ?)", [call.key, title, member, due])
        return {"due": due}


if __name__ == "__main__":
    library = Library(sys.argv[1])
    print(library.agent.start().greeting.text)
    for line in sys.stdin:
        print(library.answer("member-1", line.strip()))
