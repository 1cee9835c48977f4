// The policy against the baselines: a ranking by the main figure, and a table of every figure.

import { element, fill, note, scroller, swatch } from "page/dom.js";

export function showComparison(section, store) {
  if (store.content.baselines.length) section.append(...ranking(store.content));
  const table = element("table", { id: "scorecard" });
  section.append(scroller("Every figure", table));
  store.watch(["content"], section, () => {
    const { policy, baselines, scorecard } = store.content;
    fill(table, scorecard, () =>
      policy ? [head([policy, ...baselines]), ...scorecard.map(figureRows)] : [],
    );
  });
}

function ranking({ policy, baselines, scorecard: [headline], ranking: { values, note: caveat } }) {
  const methods = [
    { ...policy, description: `The policy that flew. ${policy.description}` },
    ...baselines,
  ];
  const share = d3.scaleLinear().domain([Math.min(0, ...values), Math.max(...values) || 1]);
  const items = d3
    .range(methods.length)
    .sort((a, b) => values[b] - values[a])
    .map((index) => {
      const { name, colour, description } = methods[index];
      return element(
        "li",
        {},
        element(index ? "span" : "b", {}, name),
        element("div", {
          class: "bar",
          style: `background: ${colour}; width: ${100 * share(values[index])}%`,
        }),
        element("span", { class: "value" }, headline.cells[index].text),
        element("span", { class: "quiet" }, description),
      );
    });
  return [
    element("p", {}, element("b", {}, `${headline.title}. `), headline.meaning),
    element("ol", { class: "ranking" }, ...items),
    note(`${caveat} The best of each row below is bold.`),
  ];
}

function head(methods) {
  const names = methods.map(({ name, colour }) =>
    element("th", { scope: "col" }, swatch(colour, "line"), name),
  );
  return element(
    "thead",
    {},
    element("tr", {}, element("th", { scope: "col" }, "Figure"), ...names),
  );
}

function figureRows({ title, meaning, cells }) {
  const values = cells.map(({ text, best }) => element("td", { class: best ? "best" : "" }, text));
  const explanation = element(
    "td",
    { colspan: cells.length + 1 },
    element("p", { class: "quiet" }, meaning),
  );
  return element(
    "tbody",
    {},
    element("tr", {}, element("th", { scope: "row" }, title), ...values),
    element("tr", {}, explanation),
  );
}
