// A table that sorts by any column, and shows a page of its rows at a time.

import { element, link, scroller, setText } from "page/dom.js";

const PAGE = 12; // rows
const BY_NAME = new Intl.Collator("en", { numeric: true });

/**
 * A row is a number. A column is {title, value(row)}, and may have a `text(value)` and a
 * `style(value)`, which gives a class. The first column names the row.
 */
export class Table {
  #rows = [];
  #chosen = -1;
  #page = 0;
  #shown = [];

  constructor(parent, { label, columns, onPick, sortBy = null, isDescending = false }) {
    Object.assign(this, { columns, onPick, sortBy, isDescending });
    this.headers = columns.map(({ title }) =>
      element(
        "th",
        { scope: "col" },
        link(title, () => this.#sort(title)),
      ),
    );
    this.body = element("tbody");
    const head = element("thead", {}, element("tr", {}, ...this.headers));
    this.position = element("span", { class: "quiet" });
    this.previous = element("button", { onclick: () => this.#turn(-1) }, "Previous");
    this.next = element("button", { onclick: () => this.#turn(1) }, "Next");
    this.pager = element("div", { class: "pager" }, this.position, this.previous, this.next);
    parent.append(scroller(label, element("table", {}, head, this.body)), this.pager);
  }

  /** A row that has just been chosen is brought onto the page. */
  draw(rows = this.#rows, chosen = this.#chosen) {
    const order = this.#order(rows);
    const count = rows.length;
    if (chosen !== this.#chosen && order.includes(chosen))
      this.#page = Math.floor(order.indexOf(chosen) / PAGE);
    this.#rows = rows;
    if (this.#page * PAGE >= count) this.#page = 0;
    this.#chosen = chosen;
    const first = this.#page * PAGE;
    this.#shown = order.slice(first, first + PAGE);

    // Rows are kept and rewritten, so that focus stays where it is.
    while (this.body.rows.length > this.#shown.length) this.body.deleteRow(-1);
    while (this.body.rows.length < this.#shown.length) this.#addRow();
    this.#shown.forEach((row, position) => this.#writeRow(this.body.rows[position], row));

    this.pager.hidden = count <= PAGE;
    this.previous.disabled = first === 0;
    this.next.disabled = first + PAGE >= count;
    setText(this.position, `${first + 1} to ${first + this.#shown.length} of ${count}`);
  }

  #order(rows) {
    const column = this.columns.find(({ title }) => title === this.sortBy);
    this.headers.forEach((header, index) => {
      const direction = this.isDescending ? "descending" : "ascending";
      header.ariaSort = this.columns[index] === column ? direction : null;
    });
    if (!column) return rows;
    const values = new Map(rows.map((row) => [row, column.value(row)]));
    const sign = this.isDescending ? -1 : 1;
    return rows.toSorted((one, other) => {
      const [a, b] = [values.get(one), values.get(other)];
      const unknownLast = Number.isNaN(a) - Number.isNaN(b);
      return unknownLast || sign * (typeof a === "number" ? a - b : BY_NAME.compare(a, b));
    });
  }

  #addRow() {
    const position = this.body.rows.length;
    const name = this.onPick ? link("", () => this.onPick(this.#shown[position])) : element("span");
    const cells = this.columns.slice(1).map(() => element("td"));
    this.body.append(element("tr", {}, element("th", { scope: "row" }, name), ...cells));
  }

  #writeRow(line, row) {
    line.ariaCurrent = row === this.#chosen ? "true" : null;
    this.columns.forEach(({ value, text = String, style }, index) => {
      const cell = line.cells[index];
      setText(index ? cell : cell.firstChild, text(value(row)));
      cell.className = style?.(value(row)) ?? "";
    });
  }

  #sort(title) {
    this.isDescending = title === this.sortBy && !this.isDescending;
    this.sortBy = title;
    this.#page = 0;
    this.draw();
  }

  #turn(pages) {
    this.#page += pages;
    this.draw();
  }
}
