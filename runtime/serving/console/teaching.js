// The learning curve, and the teacher's desk.

import { bars, beliefs, byId, code, figures, make, note, percent, request, titled, warn } from "./page.js";

const PLOT = { left: 40, right: 510, top: 10, bottom: 140 };

function curve(points) {
  if (points.length < 2) return note("The curve begins once conversations have had feedback.");
  const last = points.at(-1)[0];
  const x = (dialogue) => PLOT.left + (dialogue / last) * (PLOT.right - PLOT.left);
  const y = (success) => PLOT.bottom - success * (PLOT.bottom - PLOT.top);
  const label = (atX, atY, text) => make("svg:text", { x: atX, y: atY, "text-anchor": "end" }, text);
  const level = (success) => [
    make("svg:line", { x1: PLOT.left, x2: PLOT.right, y1: y(success), y2: y(success) }),
    label(PLOT.left - 6, y(success) + 4, percent(success)),
  ];
  return make("svg:svg", { viewBox: "0 0 520 160", role: "img", "aria-label": "Success over dialogues" },
    [0, 0.5, 1].flatMap(level),
    label(PLOT.right, PLOT.bottom + 16, `${last} dialogues`),
    make("svg:polyline", { points: points.map(([dialogue, success]) => [x(dialogue), y(success)]).join(" ") }),
  );
}

export function showLearning(learning) {
  byId("learning").hidden = byId("desk").hidden = !learning;
  if (!learning) return;
  byId("progress").replaceChildren(
    figures([
      [learning.dialogues, "dialogues"],
      [percent(learning.success), "recent success"],
      [percent(learning.teacher_share), "left to the teacher"],
      [percent(learning.certainty), "certainty"],
      [learning.budget_left, "questions left"],
    ]),
    curve(learning.curve),
    ...learning.evidence.map(note),
  );
}

function card({ id, dialogue, beliefs: bySlot, proposal, scores }) {
  const answer = (verdict, action) => async () => {
    element.remove();
    (byId("questions").querySelector("button") ?? byId("teaching")).focus();
    await request("POST", `console/desk/${id}`, { verdict, action }).catch((error) => warn("refused", error.message));
  };
  const others = make("select", { "aria-label": "Another action" },
    Object.keys(scores).filter((action) => action !== proposal).map((action) => make("option", {}, action)));
  const element = make("div", { class: "question", "data-id": id },
    make("div", { class: "transcript" }, dialogue.map(([who, text]) => make("p", { class: who, dir: "auto" }, text))),
    make("div", { class: "pair" }, beliefs(bySlot), titled("The student's values", bars(Object.entries(scores).slice(0, 5)))),
    make("p", {}, "The bot is about to ", code(proposal), ". ", make("span", { class: "quiet", role: "timer" })),
    make("div", { class: "row" },
      make("button", { class: "primary", onclick: answer("approve") }, "Approve"),
      make("button", { onclick: answer("criticise") }, "Criticise"),
      others,
      make("button", { onclick: () => answer("pick", others.value)() }, "Do this instead"),
    ),
  );
  return element;
}

// Cards stay in place between polls, so that focus and a half-made choice are not lost.
export async function attendDesk() {
  const teaching = byId("teaching").checked;
  const questions = teaching ? await request("POST", "console/desk") : [];
  const cards = new Map([...byId("questions").children].map((element) => [element.dataset.id, element]));
  for (const question of questions) {
    const element = cards.get(question.id) ?? byId("questions").appendChild(card(question));
    const transcript = element.querySelector(".transcript");
    if (!cards.delete(question.id)) transcript.scrollTop = transcript.scrollHeight;
    element.querySelector("[role=timer]").textContent = `It goes on alone in ${Math.ceil(question.seconds_left)} s.`;
  }
  for (const closed of cards.values()) closed.remove();
  const busy = questions.length ? "A user is waiting." : "No questions just now.";
  const status = teaching ? busy : "While nobody is teaching, the bot asks nothing and no user waits.";
  if (byId("desk-status").textContent !== status) byId("desk-status").textContent = status;
}
