// The SPARQL editor. A link fills it in, and only the user runs a query.
import { address, count, fill, get, h, notice, problem, request, submitted, table } from "./dom.js";

const SHOWN_ROWS = 1000;

function term(value, namespace) {
  if (!value) return "";
  if (value.type === "uri" && value.value.startsWith(namespace)) {
    return h("a", { href: address("/concept", { id: value.value }), title: value.value },
      `…${value.value.slice(Math.max(namespace.length - 1, 0))}`);
  }
  return typeof value.value === "string" ? value.value : JSON.stringify(value.value);
}

async function answer(text, info) {
  const start = performance.now();
  const response = await request("/sparql", {
    method: "POST",
    headers: {
      "Content-Type": "application/sparql-query",
      Accept: "application/sparql-results+json, text/turtle",
    },
    body: text,
  });
  const warning = response.headers.get("Ontokit-Warning");
  const notes = warning && notice(decodeURIComponent(warning));
  if (response.headers.get("Content-Type").startsWith("text/turtle")) {
    return [notes, h("pre", { tabindex: 0 }, await response.text())];
  }
  const found = await response.json();
  if ("boolean" in found) return [notes, h("h2", null, String(found.boolean))];
  const names = found.head.vars, rows = found.results.bindings;
  const seconds = ((performance.now() - start) / 1000).toFixed(2);
  return [
    notes,
    h("h2", null, `${count(rows.length, "row")} in ${seconds} s`),
    rows.length > SHOWN_ROWS && notice(`The first ${SHOWN_ROWS} are shown. /sparql gives them all.`),
    table("Results", names, rows.slice(0, SHOWN_ROWS).map((row) => names.map((name) => term(row[name], info.namespace)))),
  ];
}

export async function query({ text }, info) {
  const examples = await get("queries");
  const output = h("div", { id: "answer", "aria-live": "polite" });
  const editor = h("textarea", {
    name: "text", rows: 12, spellcheck: "false", wrap: "off", "aria-label": "Query",
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
  }, text ?? examples[0].query);
  const choice = h("select", { onchange: () => { editor.value = choice.value || editor.value; } },
    text && h("option", { value: "" }, "Your own"),
    examples.map((example) => h("option", { value: example.query }, example.name)));
  let turn = 0;

  async function run() {
    const mine = ++turn;
    history.replaceState(null, "", `/query#${new URLSearchParams({ text: editor.value })}`);
    fill(output, h("p", { class: "quiet" }, "Running…"));
    const shown = await answer(editor.value, info).catch(problem);
    if (mine === turn) fill(output, shown);
  }

  const form = h("form", { onsubmit: submitted(run) },
    h("div", { class: "row" }, h("label", null, "Example", choice)),
    editor,
    h("div", { class: "row" }, h("button", null, "Run"), h("span", { class: "quiet" }, "or Ctrl+Enter")));
  return ["SPARQL", form, output];
}
