// The list of events. Each one's time takes the map there.

import { element, fill, link, note, sentence } from "page/dom.js";
import * as format from "page/format.js";

export const SIGNS = { fault: "✖", command: "▼", duty: "•", users: "●", gap: "…" };

export function eventText(event) {
  return event.words.map((part) => part.text ?? part).join("");
}

export function showEvents(section, store) {
  const list = section.appendChild(element("ol"));
  const none = section.appendChild(note("None so far."));
  store.watch(["content"], section, () => {
    const { events, live } = store.content;
    section.hidden = !live && events.length === 0;
    none.hidden = events.length > 0;
    fill(list, live ? events.toReversed() : events, (ordered) =>
      ordered.map((event) => item(event, store)),
    );
  });
}

function item(event, store) {
  return element(
    "li",
    {},
    link(format.clock(event.at_s), () => store.showMoment(event.at_s)),
    element("span", { class: event.kind, "aria-hidden": true }, SIGNS[event.kind]),
    element("span", {}, ...sentence(event.words, store)),
  );
}
