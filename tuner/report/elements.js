// Elements, figures and sortable tables. Stored text only ever becomes a text node.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

const NONE = "–";
const known = (number) => (Number.isFinite(number) ? number : null);
const shown = (format) => (number) => (known(number) == null ? NONE : format(number));
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const PLAIN = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });
const whole = shown(WHOLE.format);
const digits = shown((n) => (n >= 999.5 ? whole(n) : n.toPrecision(3)));
const duration = shown((ms) =>
  ms < 0.9995 ? `${digits(ms * 1e3)} µs` : ms < 999.5 ? `${digits(ms)} ms` : `${digits(ms / 1e3)} s`);
const factor = shown((n) => `${n < 9.995 ? n.toFixed(2) : digits(n)}×`);
const percent = shown((share) => `${whole(share * 100)}%`);
const bytes = shown((n) => (n < 1024 ? `${n} B` : `${+(n / 1024).toFixed(1)} KiB`));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

const facts = (pairs) =>
  pairs.map(([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value)));

const NATURAL = new Intl.Collator("en", { numeric: true });

// A column is {title, key(row), cell(row)?, format(key)?, hint?}; one with a format holds numbers.
// Missing keys sort last in both directions. `show(rows)` fills the table.
function sortableTable(columns, { limit = Infinity, attributes = () => ({}) } = {}) {
  const body = html("tbody");
  let rows = [], sorted = null, direction = 1;
  const kind = (column) => (column.format ? "number" : null);

  function compare(first, second) {
    const a = sorted.key(first), b = sorted.key(second);
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "number" ? a - b : NATURAL.compare(a, b));
  }

  function show(newRows) {
    rows = newRows;
    const content = (column, row) => column.cell?.(row) ?? (column.format ?? String)(column.key(row));
    body.replaceChildren(...(sorted ? [...rows].sort(compare) : rows).slice(0, limit).map((row) =>
      html("tr", attributes(row),
        columns.map((column) => html("td", { class: kind(column) }, content(column, row))))));
  }

  function sortBy(column, heading) {
    direction = sorted === column ? -direction : 1;
    sorted = column;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    show(rows);
  }

  const headings = columns.map((column) =>
    html("th", { scope: "col", class: kind(column), title: column.hint,
                 click: (event) => sortBy(column, event.currentTarget) },
      html("button", { type: "button" }, column.title)));
  return { element: html("table", {}, html("thead", {}, html("tr", {}, headings)), body), show };
}
