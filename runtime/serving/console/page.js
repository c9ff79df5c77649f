// What the console's parts share. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);
export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);

export function make(tag, attributes, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null));
  return element;
}

export const code = (text) => make("code", {}, text);
export const note = (text) => make("p", { class: "quiet" }, text);
export const titled = (title, ...content) => make("div", {}, make("h3", {}, title), ...content);
export const tags = (names) => make("ul", { class: "tags" }, names.map((name) => make("li", {}, code(name))));

export function figures(entries) {
  const figure = ([value, label]) => make("p", { class: "quiet" }, make("b", {}, value), label);
  return make("div", { class: "figures" }, entries.map(figure));
}

// Probabilities fill their bars as they are. A Q-network's values may need a wider scale.
export function bars(entries) {
  if (!entries.length) return note("None.");
  const values = entries.map(([, value]) => value);
  const [low, high] = [Math.min(0, ...values), Math.max(1, ...values)];
  const row = ([name, value]) => {
    const filled = make("span", {});
    filled.style.width = percent((value - low) / (high - low));
    const bar = make("span", { class: "bar" }, filled);
    return make("tr", {}, make("th", { scope: "row" }, code(name)), make("td", {}, bar), make("td", {}, value.toFixed(2)));
  };
  return make("table", {}, entries.map(row));
}

export function beliefs(bySlot) {
  const rows = Object.entries(bySlot).flatMap(([slot, values]) =>
    values.slice(0, 3).map(({ value, score }) => [`${slot} = ${value}`, score]),
  );
  return titled("Beliefs", bars(rows));
}

export function warn(id, message) {
  if (byId(id).textContent !== (message ?? "")) byId(id).textContent = message ?? "";
  byId(id).hidden = !message;
}

const token = new URLSearchParams(location.search).get("token");

export async function request(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 204) return null;
  const content = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(content.detail ?? `The server answered ${response.status}.`);
  return content;
}
