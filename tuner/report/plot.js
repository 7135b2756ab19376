// Scales, axes and marks, in SVG at the size on screen.

const PLOT_HEIGHT = 260;
const SERIES = [
  "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0", "M-4 -4h8v8h-8z", "M0 -6l5.5 10h-11z",
  "M0 -6l6 6l-6 6l-6 -6z", "M0 6l5.5 -10h-11z",
].map((shape, index) => ({ shape, colour: `var(--series-${index})` }));
const OTHER = { shape: SERIES[0].shape, colour: "var(--other)" };

const range = (count) => Array.from({ length: count }, (_, index) => index);
const lowest = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);

function roundTicks(low, high, count, leastStep = 0) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = Math.max(leastStep,
    [1, 2, 5, 10].map((m) => m * power).find((s) => (high - low) / s <= count));
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1).map((i) => +((first + i) * step).toPrecision(12));
}

// A scale is {title, label(tick), ticks(count), share(value)}; shares run from 0 to 1.
function linearScale(title, high, label = PLAIN.format, leastStep = 0) {
  return { title, label, share: (value) => value / high,
           ticks: (count) => roundTicks(0, high, count, leastStep) };
}

function logScale(title, values, label, { padding = 0.06, leastMargin = 1.02 } = {}) {
  const margin = Math.max((highest(values) / lowest(values)) ** padding, leastMargin);
  const low = lowest(values) / margin, high = highest(values) * margin;
  const first = Math.floor(Math.log10(low)), decades = Math.ceil(Math.log10(high)) - first + 1;
  const within = (multiples) => range(decades)
    .flatMap((i) => multiples.map((m) => +(m * 10 ** (first + i)).toPrecision(3)))
    .filter((tick) => tick >= low && tick <= high);
  function ticks(count) {
    if (high / low < 6) return roundTicks(low, high, count);
    const found = [[1, 2, 5], [1, 3]].map(within).find((t) => t.length <= count) ?? within([1]);
    return found.filter((_, i) => i % Math.ceil(found.length / count) === 0);
  }
  return { title, label, ticks, share: (value) => Math.log(value / low) / Math.log(high / low) };
}

function categoryScale(title, labels) {
  return { title, label: (index) => labels[index], share: (index) => (index + 0.5) / labels.length,
           ticks: () => range(labels.length) };
}

const label = (x, y, anchor, text, attributes = {}) =>
  svg("text", { x, y, "text-anchor": anchor, "dominant-baseline": "central", ...attributes }, text);
const tooltip = (text) => svg("title", {}, text);
const canvas = (width, height, description, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    ...children);

function marker(series, x, y, tip, attributes = {}) {
  return svg("path", { d: series.shape, class: "mark", color: series.colour,
                       transform: `translate(${x} ${y})`, ...attributes }, tip && tooltip(tip));
}

function legend(entries) {
  return html("p", { class: "legend muted" }, entries.map(([series, name]) =>
    html("span", {}, svg("svg", { width: 14, height: 14 }, marker(series, 7, 7)), name)));
}

// Draws the axes. Marks are then added to `element`, at x(value) and y(value).
function plot(width, xScale, yScale) {
  const left = 68, right = width - 14, top = 18, bottom = PLOT_HEIGHT - 44;
  const x = (value) => left + xScale.share(value) * (right - left);
  const y = (value) => bottom - yScale.share(value) * (bottom - top);
  const element = canvas(width, PLOT_HEIGHT, `${yScale.title} against ${xScale.title}`,
    yScale.ticks(6).map((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), class: "grid" }),
      label(left - 8, y(tick), "end", yScale.label(tick))]),
    xScale.ticks(Math.max(3, Math.floor((right - left) / 70))).map((tick) => [
      svg("line", { x1: x(tick), x2: x(tick), y1: bottom, y2: bottom + 4, class: "axis" }),
      label(x(tick), bottom + 15, "middle", xScale.label(tick))]),
    svg("line", { x1: left, x2: right, y1: bottom, y2: bottom, class: "axis" }),
    label((left + right) / 2, PLOT_HEIGHT - 8, "middle", xScale.title),
    label(-(top + bottom) / 2, 7, "middle", yScale.title, { transform: "rotate(-90)" }));

  const dashes = (x1, y1, x2, y2, color) => svg("line", { x1, y1, x2, y2, color, class: "guide" });
  const note = (...place) => label(...place, { class: "strong halo" });
  return {
    element, x, y, bottom,
    line(series, points) {
      const path = points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");
      element.append(svg("polyline", { points: path, class: "line", color: series.colour }));
    },
    mark: (series, a, b, ...rest) => element.append(marker(series, x(a), y(b), ...rest)),
    ring: (a, b) => element.append(svg("circle", { cx: x(a), cy: y(b), r: 9, class: "ring" })),
    level(value, colour, text) {
      element.append(dashes(left, y(value), right, y(value), colour));
      if (text) element.append(note(right, y(value) - 9, "end", text));
    },
    // Labels on different rows cannot collide.
    post(value, colour, text, row) {
      const at = x(value), flip = at > (left + right) / 2, height = 7 + 16 * row;
      element.append(dashes(at, height - 6, at, bottom, colour));
      return note(at + (flip ? -5 : 5), height, flip ? "end" : "start", text);
    },
  };
}
