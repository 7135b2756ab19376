// Which configuration serves which sizes: a table of what lookups give, with its key.

function servedSizes({ axes: [across, down], configs, cells, rule }) {
  const letter = (index) => (index < 26 ? String.fromCharCode(65 + index) : `${index + 1}`);
  const swatch = (tag, index, attributes) =>
    html(tag, { ...attributes, style: `--own: var(--series-${index % SERIES.length})` }, letter(index));
  function cell(code, size) {
    if (code == null) return html("td", { title: `${size}: nothing can run` }, "×");
    const index = code >> 1, verified = code & 1;
    return swatch("td", index, { class: verified ? "verified" : "unverified",
      title: `${size}: ${configs[index]}${verified ? "" : "\nnot verified at this size"}` });
  }
  const rows = (down?.lengths ?? [null]).map((height, y) => html("tr", {},
    html("th", { scope: "row" }, height && whole(height)),
    across.lengths.map((width, x) =>
      cell(cells[y * across.lengths.length + x], down ? `${width}×${height}` : width))));
  const corner = down ? `${down.name} ↓ ${across.name} →` : `${across.name} →`;
  const settings = (config) => Object.entries(config).map((pair) => pair.join("=")).join(" ");
  return [
    html("div", { class: "scroll" }, html("table", {},
      html("tr", {}, html("th", {}, corner),
        across.lengths.map((width) => html("th", { scope: "col" }, whole(width)))), rows)),
    configs.map((config, index) =>
      html("p", {}, swatch("span", index, { class: "verified" }), " ", html("code", {}, config))),
    rule && html("details", {}, html("summary", { class: "muted" }, "The rule for the tuned range"),
      rule.parts.map((part) => html("p", {}, `${part.sizes}: `, html("code", {}, settings(part.config))))),
  ];
}
