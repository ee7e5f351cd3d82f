// Two concepts: their paths to the common ancestor, and every measure's score.
import {
  address, conceptLink, get, go, h, measureChoice, notice, problem, section, share, submitted, table,
} from "./dom.js";
import { picker } from "./picker.js";

function drawing(found) {
  const box = (concept, kind) => h("div", { class: `box ${kind}` },
    concept === null ? "The virtual root" : conceptLink({ concept, label: found.labels[concept] }));
  const legs = [found.path_a, found.path_b]
    .map((path) => path.filter((concept) => concept !== found.ancestor).reverse())
    .filter((leg) => leg.length);
  return h("div", { class: "drawing" },
    box(found.ancestor, "top"),
    h("div", { class: `legs of-${legs.length}` }, legs.map((leg) =>
      h("div", { class: "leg" }, leg.map((concept, at) => box(concept, at === leg.length - 1 ? "end" : ""))))));
}

function result(found) {
  const values = Object.entries(found.values).map(([name, value]) => `${name} = ${+value.toFixed(4)}`);
  const rows = found.scores.map(({ measure, score, bounds, formula }) => [
    h("a", { href: address("/compare", { a: found.a, b: found.b, measure }) }, measure),
    score === null ? "not covered" : score.toFixed(3),
    score !== null && h("meter", { value: share(score, bounds), "aria-label": "Within its range" }),
    h("span", { class: "quiet formula" }, formula),
  ]);
  return h("div", { class: "columns" },
    section(`${found.measure} = ${found.score.toFixed(3)}`,
      h("p", { class: "quiet" }, `${found.formula}, with ${values.join(", ")}`),
      drawing(found), found.note && notice(found.note)),
    section("Every measure", table("Scores", ["Measure", "Score", "In its range", ""], rows)));
}

export async function compare({ a = "", b = "", measure }, info) {
  measure ??= info.measures[0];
  const form = h("form", { class: "row", onsubmit: submitted((given) => go(address("/compare", given))) },
    picker({ name: "a", label: "First concept", value: a }),
    picker({ name: "b", label: "Second concept", value: b }),
    measureChoice(info, measure), h("button", null, "Compare"));
  return [
    "Compare two concepts",
    form,
    a && b && await get("compare", { a, b, measure }).then(result, problem),
  ];
}
