// The chat, and the reasons for each of the bot's turns.

import { bars, beliefs, byId, code, make, note, request, tags, titled, warn } from "./page.js";

const SCORES_SHOWN = 5;
let conversation;
let queue = Promise.resolve();

// One request at a time, so that quick typing keeps its order.
function enqueue(job) {
  queue = queue.then(job).then(() => warn("refused", null), (error) => warn("refused", error.message));
}

function append(bubble) {
  byId("transcript").append(bubble);
  byId("transcript").scrollTop = byId("transcript").scrollHeight;
}

function explain({ details, explanation }) {
  const rule = ({ place, source }) =>
    make("div", { class: "rule" }, code(source), make("span", { class: "quiet" }, place));
  const decided = details.rules.map(rule);
  if (details.choice) decided.push(make("p", {}, `The ${details.source} chose `, code(details.choice)));
  const heard = details.heard.slice(0, 3).map(({ value, score }) => [value, score]);
  const scores = Object.entries(details.scores).slice(0, SCORES_SHOWN);
  byId("details").replaceChildren(
    titled("Decided by", decided.length ? decided : note(explanation)),
    titled("Heard", bars(heard)),
    make("div", { class: "pair" },
      beliefs(details.beliefs),
      titled(details.choice ? "The network's scores" : "The network's scores (not used)", bars(scores)),
    ),
    titled("Struck out by guards", details.guarded.length ? tags(details.guarded) : note("None.")),
  );
}

function showAnswer(answer) {
  const select = () => {
    byId("transcript").querySelector('[aria-pressed="true"]')?.setAttribute("aria-pressed", false);
    bubble.setAttribute("aria-pressed", true);
    explain(answer);
  };
  const bubble = make("button", { class: "bot", type: "button", dir: "auto", onclick: select },
    answer.text, code(answer.actions.join(", ")));
  const choice = (text) => make("button", { type: "button", onclick: () => say(text) }, text);
  byId("choices").replaceChildren(...answer.choices.map(choice));
  append(bubble);
  select();
}

function say(text) {
  byId("text").focus();
  enqueue(async () => {
    const bubble = make("p", { class: "user", dir: "auto" }, text);
    append(bubble);
    const turn = text.startsWith("/") ? { user: text.slice(1) } : { text };
    try {
      showAnswer(await request("POST", `${conversation}/turns?explain`, turn));
    } catch (error) {
      bubble.remove();
      byId("text").value ||= text;
      throw error;
    }
  });
}

function begin() {
  enqueue(async () => {
    conversation = `conversations/console-${crypto.getRandomValues(new BigUint64Array(2)).join("")}`;
    byId("transcript").replaceChildren();
    byId("thanks").textContent = "";
    showAnswer(await request("PUT", `${conversation}?explain`, {}));
  });
}

export function startChat() {
  byId("restart").addEventListener("click", () => {
    begin();
    byId("text").focus();
  });
  byId("say").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = byId("text").value.trim();
    byId("text").value = "";
    if (text) say(text);
  });
  byId("feedback").addEventListener("submit", (event) => {
    event.preventDefault();
    const feedback = { success: event.submitter.value === "yes", rating: Number(byId("rating").value) || null };
    enqueue(async () => {
      await request("POST", `${conversation}/feedback`, feedback);
      byId("thanks").textContent = "Noted.";
    });
  });
  begin();
}
