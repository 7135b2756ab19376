// The page: totals, the table of winners, and the details of the chosen problem.

const MAX_ROWS = 500;
const data = JSON.parse(byId("data").textContent);

const UNITS = {
  bytes: { name: "GB/s", rate: (p) => p.bytes / p.time / 1e6, limit: (p) => p.limitGbps },
  flop: { name: "GFLOP/s", rate: (p) => p.flop / p.time / 1e6, limit: (p) => p.limitGflops },
  elements: { name: "M elements/s", rate: (p) => p.elements / p.time / 1e3, limit: () => 0 },
};

// The kind of work that the device would take longest over.
function bindingUnit(p) {
  if (!p.bytes || !p.flop) return p.bytes ? UNITS.bytes : p.flop ? UNITS.flop : UNITS.elements;
  const least = (work, limit) => (limit ? work / limit : 0);
  return least(p.flop, p.limitGflops) > least(p.bytes, p.limitGbps) ? UNITS.flop : UNITS.bytes;
}

function readProblem(row, index) {
  const p = { index, details: data.details[index] };
  const texts = data.textColumns.length;
  [...data.textColumns, ...data.numberColumns, "passed", "failed"].forEach((name, i) => {
    p[name] = i < texts ? data.strings[row[i]] : row[i];
  });
  p.size = p.size.replaceAll("x", "×");
  p.range = p.range.replaceAll("x", "×").replace("..", " to ");
  p.model = [p.device, p.backend, p.arch, p.computeUnits, p.imported].join("\n");
  p.deviceTitle = `${p.device} (${p.backend}${p.imported ? ", imported" : ""})`;
  p.gain = p.defaultTime ? known(p.defaultTime / p.time) : null;
  p.unit = bindingUnit(p);
  p.rate = known(p.unit.rate(p));
  p.ofLimit = p.rate && known(p.rate / p.unit.limit(p));
  p.tags = [p.stale && "stale", p.imported && "imported", p.carried && "carried",
            !p.passed && "nothing passed",
            p.reach === "exact-size" && "this size only", p.unchecked && "partly unchecked",
            p.ties > 0 && (p.tiedWithDefault ? "tied with the default" : "tied")].filter(Boolean);
  return p;
}

const problems = data.rows.map(readProblem);
let chosen = null;

const tags = (p) => p.tags.map((tag) => html("span", { class: "tag" }, tag));
const aside = (text) => text && html("span", { class: "muted" }, ` ${text}`);
const throughput = (p) => (p.rate == null ? NONE : `${digits(p.rate)} ${p.unit.name}`);

function showTotals() {
  const distinct = (key) => whole(new Set(problems.map(key)).size);
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const gains = problems.filter((p) => p.gain && !p.stale).map((p) => Math.log(p.gain));
  byId("byline").textContent = `${data.date.replace(/T(.{5}).*/, " $1 UTC")} · kerf ${data.version}`;
  byId("totals").append(...facts([
    ["Spaces", distinct((p) => p.space)], ["Devices", distinct((p) => p.deviceTitle)],
    ["Problems", whole(problems.length)],
    ["Trials", whole(sum(problems.map((p) => p.passed + p.failed)))],
    ["Gain, geometric mean", factor(Math.exp(sum(gains) / gains.length))]]));
}

function showNotice(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: false });
}

function winnerColumns() {
  const mostGain = Math.log(highest([2, ...problems.map((p) => p.gain)]));
  const meter = (share) => html("span", { class: "meter" },
    share > 0 && html("span", { style: `width:${share * 100}%` }));
  const number = (title, name, format, more) => ({ title, key: (p) => p[name], format, ...more });
  const columns = [
    { title: "Space", key: (p) => p.space,
      cell: (p) => [p.space, aside(p.objective !== "kernel" && p.objective), tags(p),
                    html("code", {}, p.config)] },
    { title: "Device", key: (p) => p.deviceTitle,
      cell: (p) => [html("span", { title: p.device }, clipped(p.device, 28)), aside(p.backend)] },
    { title: "Size", key: (p) => p.elements,
      cell: (p) => html("span", { title: p.constants }, p.size, aside(clipped(p.constants, 24))) },
    number("Time", "time", duration),
    number("Gain", "gain", factor, { hint: "The default's time over the winner's",
      cell: (p) => [factor(p.gain), meter(Math.log(p.gain) / mostGain)] }),
    number("Throughput", "rate", digits, { cell: throughput }),
    number("Of limit", "ofLimit", percent, { hint: "Of the device's measured limit" }),
    number("Registers", "registers", whole), number("Shared", "shared", bytes),
    number("Spills", "spills", bytes),
    { title: "Trials", key: (p) => p.passed + p.failed, format: whole },
    number("Failed", "failed", whole),
  ];
  return columns.filter((column) => problems.some((p) => column.key(p) != null));
}

function showWinners() {
  const table = sortableTable(winnerColumns(), { limit: MAX_ROWS, attributes: (p) => ({
    tabindex: 0, "data-index": p.index, "aria-current": p === chosen ? "true" : null,
    click: () => choose(p), keydown: (event) => event.key === "Enter" && choose(p) }) });
  function filter() {
    const words = byId("filter").value.toLowerCase().replaceAll("×", "x").split(/\s+/);
    const rows = problems.filter((p) => {
      const text = [p.space, p.deviceTitle, p.objective, p.size, p.constants, p.config, p.tags]
        .join(" ").toLowerCase().replaceAll("×", "x");
      return words.every((word) => text.includes(word));
    });
    table.show(rows);
    byId("row-count").textContent = rows.length > MAX_ROWS
      ? `The first ${MAX_ROWS} of ${whole(rows.length)} problems; sort or filter to see the others.`
      : counted(rows.length, "problem");
  }
  byId("filter").addEventListener("input", filter);
  byId("winner-table").append(table.element);
  byId("winners").hidden = false;
  filter();
}

function summary(p) {
  const place = [p.deviceTitle, p.arch, p.constants, `${p.objective} time`];
  const origin = [p.samples && `Median of ${counted(p.samples, "sample")}`,
    p.spread != null && `interquartile range ${duration(p.spread)}`, p.date,
    p.driver && `driver ${p.driver}`, p.compiler && `compiler ${p.compiler}`];
  const line = (parts) => html("p", { class: "muted" }, parts.filter(Boolean).join(" · "));
  return html("div", { id: "summary", class: "card wide" },
    html("div", {}, html("h2", {}, `${p.space} ${p.size}`, tags(p)), line(place)),
    html("dl", { class: "facts" }, facts([
      ["Winner", duration(p.time)], ["Default", duration(p.defaultTime)], ["Gain", factor(p.gain)],
      ["Throughput", throughput(p)], ["Of the limit", percent(p.ofLimit)],
      ["Registers", whole(p.registers)], ["Shared memory", bytes(p.shared)],
      ["Spills", bytes(p.spills)], ["Trials", whole(p.passed + p.failed)],
      ["Failed", whole(p.failed)], ["Verified from", p.range || NONE]].filter(([, value]) => value !== NONE))),
    p.config && html("p", { class: "settings" },
      p.config.split(/ (?=\w+=)/).map((setting) => html("code", {}, setting))),
    line(origin),
    p.ties > 0 && line([`The winner is within noise of ${counted(p.ties, "other configuration")}` +
      (p.tiedWithDefault ? ", the default included." : ".")]),
    p.veto && line([`It is served only at sizes where it passed, since it failed ${p.veto}`]),
    p.unchecked && line([`Left unchecked: ${p.unchecked}`]),
    p.stale > 0 && line(["These results are for another version, reference or tolerance of the space."]),
    p.carried > 0 && line(["The winner was carried over: it passed under this source, but its time is an earlier one's."]),
    p.imported > 0 && line(["These results were imported: kerf has not verified or timed them."]),
    !p.details && line(["Its charts were left out, to keep this page small. " +
      "Narrow kerf report with a space, --device or --size to see them."]));
}

function failures(p) {
  const causes = p.details.causes.map(([status, message, config, count]) => ({
    status: data.strings[status], message: data.strings[message], config: data.strings[config],
    count }));
  const rest = causes.reduce((left, cause) => left - cause.count, p.failed);
  const table = sortableTable([
    { title: "Status", key: (c) => c.status },
    { title: "Trials", key: (c) => c.count, format: whole },
    { title: "Message", key: (c) => c.message, cell: (c) => html("pre", {}, c.message || NONE) },
    { title: "Example", key: (c) => c.config, cell: (c) => html("code", {}, c.config) }]);
  table.show(causes);
  return html("div", { id: "failures", class: "card wide" },
    html("h3", {}, "Failures by cause"),
    html("p", { class: "muted" }, p.failed
      ? `${whole(p.failed)} of ${counted(p.passed + p.failed, "trial")} failed.` : "No trial failed.",
      rest > 0 && ` ${whole(rest)} had rarer causes; kerf export --all lists them.`),
    p.failed > 0 && html("div", { class: "scroll" }, table.element));
}

const served = (map) => html("div", { id: "served", class: "card wide" },
  html("h3", {}, "Which configuration serves which sizes"),
  html("p", { class: "muted" }, "What a plan on this device runs. A letter without colour is not " +
    "verified at that size, and × means that no plan can be made."),
  servedSizes(map));

// [id, title, caption, draw(width)], for those that have data.
function figures(p) {
  const { progress, histogram, effects, streams } = p.details ?? {};
  return [
    p.rate > 0 && p.elements > 0 && ["throughput", "Throughput against size",
      p.unit.limit(p) ? "Each point is a winner. Dashed lines are the devices' measured limits."
                      : "Each point is a winner. No limit is stored for this problem.",
      (width) => throughputChart(p, problems, choose, width)],
    progress && ["progress", "Best so far against time",
      "A long flat end suggests that more tuning would gain little.",
      (width) => progressChart(p, progress, width)],
    effects && ["importance", "Which parameters matter",
      "The share of the variance in log time that each explains alone, among the trials made." +
        (p.passed < 10 * effects.shares.length ? " With so few trials, it is a rough guide." : ""),
      (width) => importanceChart(effects.shares, width)],
    effects && ["heat-map", effects.map.axes.map((axis) => axis.name).join(" against "),
      "Best time over the best of all. The winner is outlined; × means that every trial failed.",
      (width) => heatMap(effects.map, width)],
    histogram && ["spread", "Spread of all trials",
      `The times of the ${whole(p.passed)} configurations that passed.`,
      (width) => spreadChart(p, histogram, width)],
    streams && ["streams", "Time against stream count", "From host memory to host memory.",
      (width) => streamChart(streams, width)],
  ].filter(Boolean);
}

function showDetail() {
  const list = figures(chosen), holders = list.map(() => html("div"));
  const cards = list.map(([id, title, caption], i) =>
    html("figure", { id, class: i === list.length - 1 && i % 2 === 0 ? "card wide" : "card" },
      html("figcaption", {}, html("h3", {}, title), html("p", { class: "muted" }, caption)),
      holders[i]));
  const scrolled = scrollY; // the page is shorter until the charts are in
  byId("detail").replaceChildren(summary(chosen), ...cards);
  list.forEach(([, , , draw], i) => filled(holders[i], {}, [draw(holders[i].clientWidth)]));
  const map = data.maps[chosen.details?.map];
  if (map) byId("detail").append(served(map));
  if (chosen.details) byId("detail").append(failures(chosen));
  scrollTo(scrollX, scrolled);
}

function choose(p) {
  chosen = p;
  document.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
  document.querySelector(`tr[data-index="${p.index}"]`)?.setAttribute("aria-current", "true");
  showDetail();
  if (location.hash || p.index) location.replace(`#${p.index + 1}`);
}

showTotals();
if (data.leftOut)
  showNotice(`${counted(data.leftOut, "more problem")} did not fit. ` +
    "Narrow kerf report with a space, --device or --size to see them.");
if (problems.length) {
  showWinners();
  choose(problems[location.hash.slice(1) - 1] ?? problems[0]);
  const row = document.querySelector("tr[aria-current]"), box = byId("winner-table");
  if (row) box.scrollTop = row.offsetTop - box.clientHeight / 2;
  addEventListener("resize", showDetail);
} else {
  showNotice("There are no results here yet. kerf tune stores some.");
}
