// The first screen's sentences, remarks and main figures.

import { element, fill, sentence } from "page/dom.js";

export function showSummary(summary, store) {
  store.watch(["content"], summary, () => {
    const { story, learning, remarks, figures } = store.content;
    const sentences = [...(learning?.story.map((text) => [text]) ?? []), ...story];
    fill(summary.querySelector("#story"), sentences, () =>
      sentences.map((parts) => element("p", {}, ...sentence(parts, store))),
    );
    fill(summary.querySelector("#remarks"), remarks, () =>
      remarks.map((text) => element("p", { class: "remark" }, text)),
    );
    fill(summary.querySelector("#figures"), figures, () => figures.map(tile));
  });
}

function tile({ title, text, meaning }) {
  return element(
    "div",
    {},
    element("dt", {}, title),
    element("dd", { class: "value" }, text),
    element("dd", { class: "quiet" }, meaning),
  );
}
