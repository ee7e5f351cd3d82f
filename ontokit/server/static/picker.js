// Search as you type: a combobox as the ARIA practices describe it.
import { fill, get, h, named } from "./dom.js";

export const matchOf = ({ concept, label, match, within }) =>
  [![concept, label].includes(match) && `“${match}”`, within && `in ${within}`].filter(Boolean).join(" ");

export function picker({ name, label, value = "", onPick = () => {} }) {
  const list = h("ul", { id: `${name}-options`, role: "listbox", "aria-label": label, hidden: "", tabindex: -1 });
  let items = [], active = -1, asked = 0;

  function show(found) {
    items = found;
    fill(list, found.map((item, place) =>
      h("li", { id: `${name}-${place}`, role: "option", onclick: () => pick(item) },
        named(item), " ", h("span", { class: "quiet" }, matchOf(item)))));
    list.hidden = !found.length;
    input.setAttribute("aria-expanded", found.length > 0);
    mark(-1);
  }

  function mark(place) {
    active = place;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === place));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
    list.children[place]?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    asked += 1;
    show([]);
  }

  function pick(item) {
    input.value = item.concept;
    close();
    onPick(item);
  }

  async function suggest() {
    const turn = ++asked;
    const found = await get("search", { q: input.value }).catch(() => []);
    if (turn === asked) show(found); // An earlier answer may come after a later one.
  }

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && items.length) mark((Math.max(active, step < 0 ? 0 : -1) + step + items.length) % items.length);
    else if (step) suggest();
    else if (event.key === "Enter" && active >= 0) pick(items[active]);
    else return ["Escape", "Enter"].includes(event.key) && close();
    event.preventDefault();
  }

  const input = h("input", {
    name, value, placeholder: "Code, label or synonym", "aria-label": label,
    role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": "false",
    autocomplete: "off", autocapitalize: "off", spellcheck: "false", maxlength: 1000,
    oninput: suggest, onkeydown: onKey, onblur: close,
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
  return h("div", { class: "picker" }, input, list);
}
