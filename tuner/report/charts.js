// The charts of one problem. Each takes its width last, and returns elements.

const DEFAULT_COLOUR = SERIES[1].colour;
const timeTick = (ms) => duration(ms).replace(/\.0+ |(\.\d*?[1-9])0+ /, "$1 ");

function throughputChart(chosen, problems, choose, width) {
  const unit = chosen.unit, rate = (p) => p.elements > 0 && known(unit.rate(p));
  const related = problems.filter((p) => p.space === chosen.space && rate(p) > 0 &&
    p.objective === chosen.objective && (p === chosen || (!p.stale && !chosen.stale)));
  const alike = related.filter((p) => p.constants === chosen.constants);
  const others = related.filter((p) => p.model === chosen.model && p.constants !== chosen.constants);
  // Sorted, so that a device keeps its colour whichever is chosen.
  const models = [...new Set([chosen, ...alike].map((p) => p.model))].slice(0, SERIES.length).sort();
  const lines = models.map((model) =>
    alike.filter((p) => p.model === model).sort((a, b) => a.elements - b.elements));
  const drawn = [...lines.flat(), ...others];
  const limits = lines.map((line) => highest([0, ...line.map(unit.limit)]));
  const chart = plot(width,
    logScale("elements (the product of the sizes)", drawn.map((p) => p.elements), SHORT.format,
      { leastMargin: 1.4 }),
    linearScale(unit.name, 1.08 * highest([...drawn.map(rate), ...limits])));
  const mark = (series, p) => chart.mark(series, p.elements, rate(p),
    `${p.device}\n${p.size} ${p.constants}\n${digits(rate(p))} ${unit.name}, ${duration(p.time)}`,
    { click: () => choose(p), cursor: "pointer" });
  for (const p of others) mark(OTHER, p);
  for (const i of range(lines.length)) {
    if (limits[i]) chart.level(limits[i], SERIES[i].colour);
    chart.line(SERIES[i], lines[i].map((p) => [p.elements, rate(p)]));
    for (const p of lines[i]) mark(SERIES[i], p);
  }
  chart.ring(chosen.elements, rate(chosen));
  const names = lines.map((line, i) => [SERIES[i],
    line[0].deviceTitle + (limits[i] ? `, limit ${digits(limits[i])} ${unit.name}` : "")]);
  return [chart.element, legend(others.length ? [...names, [OTHER, "other constants"]] : names)];
}

function progressChart(problem, { seconds, steps }, width) {
  const [unit, perUnit] = seconds > 7200 ? ["hours", 3600] : seconds > 300 ? ["minutes", 60]
                                                                           : ["seconds", 1];
  const times = [...steps.map(([, , ms]) => ms), problem.defaultTime].filter((ms) => ms > 0);
  const chart = plot(width, linearScale(`${unit} of tuning`, seconds / perUnit),
    logScale("best time so far", times, timeTick));
  if (problem.defaultTime)
    chart.level(problem.defaultTime, DEFAULT_COLOUR, `default ${duration(problem.defaultTime)}`);
  chart.line(SERIES[0], steps.flatMap(([at, , ms], i) =>
    [[at / perUnit, ms], [(steps[i + 1]?.[0] ?? seconds) / perUnit, ms]]));
  for (const [at, trial, ms] of steps)
    chart.mark(SERIES[0], at / perUnit, ms, `trial ${whole(trial)}: ${duration(ms)}`);
  return chart.element;
}

function spreadChart(problem, { least, most, median, counts }, width) {
  const edge = (index) => least * (most / least) ** (index / counts.length);
  const chart = plot(width, logScale("time", [least, most], timeTick, { padding: 0.02 }),
    linearScale("configurations", 1.25 * highest(counts), whole, 1));
  counts.forEach((count, i) => {
    if (!count) return;
    const x = chart.x(edge(i)), y = Math.min(chart.y(count), chart.bottom - 2);
    chart.element.append(svg("rect",
      { x, y, width: chart.x(edge(i + 1)) - x, height: chart.bottom - y, class: "mark",
        color: SERIES[0].colour },
      tooltip(`${duration(edge(i))} to ${duration(edge(i + 1))}: ${counted(count, "trial")}`)));
  });
  const posts = [["winner", problem.time, "var(--ink)"], ["median", median, "var(--other)"],
                 ["default", problem.defaultTime, DEFAULT_COLOUR]];
  chart.element.append(...posts.filter(([, ms]) => ms >= least * 0.999 && ms <= most * 1.001)
    .map(([name, ms, colour], row) => chart.post(ms, colour, `${name} ${duration(ms)}`, row)));
  return chart.element;
}

function importanceChart(shares, width) {
  const rows = shares.slice(0, 16), pitch = Math.min(34, Math.max(20, 280 / rows.length));
  const names = rows.map(([name]) => clipped(name, 22));
  const left = 12 + 8.2 * highest(names.map((name) => name.length));
  const scale = (width - left - 44) / Math.max(rows[0][1], 0.1);
  return canvas(width, rows.length * pitch, "The share of the variance that each parameter explains",
    rows.map(([name, share], i) => {
      const y = (i + 0.5) * pitch, length = Math.max(share * scale, 1);
      return svg("g", {}, tooltip(name),
        label(left - 8, y, "end", names[i], { class: i < 2 ? "strong" : null }),
        svg("rect", { x: left, y: y - pitch * 0.3, width: length, height: pitch * 0.6, rx: 2,
                      fill: i < 2 ? SERIES[0].colour : OTHER.colour }),
        label(left + length + 6, y, "start", percent(share)));
    }));
}

// Viridis, from fast to slow: its lightness falls steadily, whatever the reader's colour vision.
const HEAT = [[253, 231, 37], [94, 201, 98], [33, 145, 140], [59, 82, 139], [68, 1, 84]];

function heatColour(share) {
  const at = Math.min(Math.max(share, 0), 0.9999) * (HEAT.length - 1), i = Math.floor(at);
  return `rgb(${HEAT[i].map((low, c) => Math.round(low + (HEAT[i + 1][c] - low) * (at - i)))})`;
}

function heatKey(width, y, worst) {
  const steps = 24, step = 5, left = width / 2 - (steps * step) / 2;
  return [label(left - 6, y, "end", "best"), label(left + steps * step + 6, y, "start", factor(worst)),
    range(steps).map((i) => svg("rect", { x: left + i * step, y: y - 5, width: step + 0.5,
                                           height: 10, fill: heatColour(i / (steps - 1)) }))];
}

function heatMap({ axes: [across, up = { name: "", labels: [""], winner: 0 }], cells }, width) {
  const times = cells.filter((ms) => ms > 0), best = lowest(times), worst = highest(times) / best;
  const columns = across.labels.length, rows = up.labels.length;
  const left = 30 + 7.5 * highest(up.labels.map((text) => clipped(text, 12).length));
  const cellWidth = (width - left - 2) / columns;
  const cellHeight = Math.min(56, Math.max(20, 230 / rows)), bottom = 2 + rows * cellHeight;
  const box = (column, row, inset = 1) => ({
    x: left + column * cellWidth + inset, width: cellWidth - 2 * inset, rx: 3,
    y: bottom - (row + 1) * cellHeight + inset, height: cellHeight - 2 * inset });
  function cell(ms, index) {
    const column = index % columns, row = Math.floor(index / columns), place = box(column, row);
    const share = Math.log(ms / best) / Math.log(Math.max(worst, 1.05));
    const text = ms > 0 ? (cellWidth >= 32 ? digits(ms / best) : "") : ms < 0 ? "×" : "";
    const where = `${across.name}=${across.labels[column]}` +
      (up.name && ` ${up.name}=${up.labels[row]}`);
    return svg("g", { class: "cell" },
      tooltip(`${where}: ${ms > 0 ? duration(ms) : ms < 0 ? "every trial failed" : "not tried"}`),
      svg("rect", { ...place, fill: ms > 0 ? heatColour(share) : "var(--faint)" }),
      label(place.x + place.width / 2, place.y + place.height / 2, "middle", text,
        { style: ms > 0 ? `fill:${share < 0.55 ? "#000" : "#fff"};font-size:11px` : null }));
  }
  const longest = Math.min(10, highest(across.labels.map((text) => text.length)));
  const stride = Math.ceil((7.5 * longest + 4) / cellWidth);
  const room = Math.max(10, Math.floor(cellWidth / 7.5));
  return canvas(width, bottom + 68, `The best time for each ${across.name} and ${up.name}`,
    cells.map(cell),
    svg("rect", { ...box(across.winner, up.winner, 3), class: "ring", style: "stroke:#000" }),
    across.labels.map((text, i) => i % stride === 0 &&
      label(left + (i + 0.5) * cellWidth, bottom + 11, "middle", clipped(text, room))),
    up.labels.map((text, i) =>
      label(left - 6, bottom - (i + 0.5) * cellHeight, "end", clipped(text, 12))),
    label((left + width) / 2, bottom + 31, "middle", across.name, { class: "strong" }),
    label(-bottom / 2, 8, "middle", up.name, { class: "strong", transform: "rotate(-90)" }),
    heatKey(width + left, bottom + 58, Math.max(worst, 1.05)));
}

function streamChart({ axes: [streams, bands], cells }, width) {
  const count = streams.labels.length;
  const tried = cells.map((ms, i) => ({ ms, column: i % count, row: Math.floor(i / count) }))
    .filter(({ ms }) => ms > 0);
  const best = range(count).map((column) =>
    tried.filter((cell) => cell.column === column).sort((a, b) => a.ms - b.ms)[0]).filter(Boolean);
  const chart = plot(width, categoryScale("streams", streams.labels),
    linearScale("time", 1.1 * highest(tried.map(({ ms }) => ms)), (ms) => ms && timeTick(ms)));
  const mark = (series, { ms, column, row }) => chart.mark(series, column, ms,
    `STREAMS=${streams.labels[column]}${bands ? ` BANDS=${bands.labels[row]}` : ""}: ${duration(ms)}`);
  for (const cell of tried) mark(OTHER, cell);
  chart.line(SERIES[0], best.map(({ column, ms }) => [column, ms]));
  for (const cell of best) {
    mark(SERIES[0], cell);
    if (count * 70 < width)
      chart.element.append(label(chart.x(cell.column), chart.y(cell.ms) + 17, "middle",
        duration(cell.ms), { class: "strong halo" }));
  }
  return [chart.element,
    bands && legend([[SERIES[0], "the best number of bands"], [OTHER, "other numbers of bands"]])];
}
