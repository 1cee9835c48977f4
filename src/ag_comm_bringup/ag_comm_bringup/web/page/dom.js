// Making elements. Strings only ever become text, so no name can turn into markup.

/** An `attributes` key that starts with "on" is a listener. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

export function note(text) {
  return element("p", { class: "quiet" }, text);
}

export function swatch(colour, shape = "") {
  return element("span", { class: `swatch ${shape}`, style: `background: ${colour}` });
}

export function link(text, onclick) {
  return element("button", { class: "link", type: "button", onclick }, text);
}

export function legendItems(entries) {
  return entries.map(({ colour, shape, name }) => element("li", {}, swatch(colour, shape), name));
}

/** A sentence from words.py, in which each name chooses its user or drone. */
export function sentence(parts, store) {
  return parts.map((part) => (part.kind ? link(part.text, () => store.select(part)) : part));
}

/** A box that scrolls sideways on a narrow screen, by keyboard too. */
export function scroller(label, content) {
  return element(
    "div",
    { class: "scroller", tabindex: 0, role: "group", "aria-label": label },
    content,
  );
}

export function setText(place, text) {
  if (place.textContent !== text) place.textContent = text;
}

const lastFilled = new WeakMap();

/** Fill a place with `make(data)`, unless it has that already, so that focus and scrolling are kept. */
export function fill(place, data, make) {
  const key = JSON.stringify(data);
  if (lastFilled.get(place) === key) return;
  lastFilled.set(place, key);
  place.replaceChildren(...make(data));
}
