// Building the page. A string only ever becomes a text node, so a label cannot be markup.

export function h(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const address = (path, parameters) => `${path}?${new URLSearchParams(parameters)}`;

export function go(url) {
  history.pushState(null, "", url);
  dispatchEvent(new Event("popstate"));
}

// A user's mistake comes back as 200 with its true status in a header, to keep the console clean.
export async function request(url, options = {}) {
  const headers = { ...options.headers, "Ontokit-Explorer": "1" };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Is ontokit serve still running?");
  });
  if (!response.ok || response.headers.has("Ontokit-Status")) {
    throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
  }
  return response;
}

export const get = async (route, parameters = {}) =>
  (await request(address(`/api/${route}`, parameters))).json();

export const post = (route, body) =>
  request(`/api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export function save(blob, name) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const problem = (error) => h("p", { class: "problem", role: "alert" }, error.message);
export const notice = (text) => h("p", { class: "notice" }, text);
export const section = (title, ...content) => h("section", null, h("h2", null, title), content);

export const named = ({ concept, label }) =>
  label === concept ? [concept] : [h("code", null, concept), " ", label];

export const conceptLink = (item) =>
  h("a", { class: "concept", href: address("/concept", { id: item.concept }) }, named(item));

export const conceptList = (items, aside) =>
  h("ul", { class: "list" }, items.map((item) =>
    h("li", null, conceptLink(item), h("span", { class: "quiet" }, aside(item)))));

export const scrolling = (label, content) =>
  h("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, content);

export const table = (label, header, rows) =>
  scrolling(label, h("table", null,
    h("thead", null, h("tr", null, header.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", null, rows.map((row) => h("tr", null, row.map((cell) => h("td", null, cell)))))));

export const share = (score, [low, high]) =>
  Math.min(Math.max((score - low) / (high - low || 1), 0), 1);

export function measureChoice(info, chosen) {
  const options = info.measures.map((name) => h("option", { selected: name === chosen }, name));
  return h("label", null, "Measure", h("select", { name: "measure" }, options));
}

export const submitted = (act) => (event) => {
  event.preventDefault();
  act(Object.fromEntries(new FormData(event.currentTarget)));
};
