// Starts the console, and keeps it up to date with the server.

import { startChat } from "./chat.js";
import { byId, figures, note, percent, request, tags, titled, warn } from "./page.js";
import { attendDesk, showLearning } from "./teaching.js";

const POLL_MILLISECONDS = 1000;

function describe(summary) {
  if (!summary) return [note("This model has not been extended.")];
  const { changes } = summary;
  const count = (number) => number.toLocaleString("en");
  const byKind = (verb, kinds, list = (names) => names) =>
    Object.entries(kinds)
      .filter(([kind]) => kind !== "features")
      .map(([kind, names]) => titled(`${verb} ${kind}`, tags(list(names))));
  return [
    figures([
      [`${count(summary.untouched_changed)} of ${count(summary.untouched_turns)}`, "old decisions changed"],
      [percent(summary.satisfaction), `of ${count(summary.satisfaction_turns)} rule turns followed by the network alone`],
    ]),
    ...byKind("Added", changes.added),
    ...byKind("Renamed", changes.renamed, (names) => Object.entries(names).map((pair) => pair.join(" → "))),
    ...byKind("Edited", changes.edited),
    ...byKind("Dropped", changes.dropped),
    ...byKind("Reworded", changes.reworded),
    ...(changes.opening ? [note("The opening changed.")] : []),
    ...(changes.rows ? [note("The table's rows changed.")] : []),
  ];
}

async function poll() {
  try {
    const status = await request("GET", "console/status");
    if (byId("model").textContent !== status.model) {
      byId("model").textContent = status.model;
      byId("domain").textContent = status.domain;
      byId("transcript").lang = status.language;
      byId("changes").replaceChildren(...describe(status.extension));
    }
    showLearning(status.learning);
    if (status.learning) await attendDesk();
    warn("trouble", status.refusal && `The model file was refused, and the last model still serves. ${status.refusal}`);
  } catch (error) {
    warn("trouble", error.message);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

startChat();
poll();
