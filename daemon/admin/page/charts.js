// The live charts. Their drawings stretch to any width, so the labels are ordinary text around them.

import { html, show, svg } from "./dom.js";
import { compact, count, duration, rate } from "./format.js";
import { longestSpanMs } from "./history.js";

const spansMs = [30_000, 60_000, 120_000, longestSpanMs];

// The least round number that is not below `value`, and whose half is round too.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value);
}

// The stretches of points in which `key` is known.
function runsOf(points, key) {
  const runs = [[]];
  for (const point of points) {
    if (point[key] === undefined) runs.push([]);
    else runs.at(-1).push(point);
  }
  return runs.filter((run) => run.length > 0);
}

function chart(points, { title, series, format, leastTop = 0 }) {
  const latest = points.at(-1);
  const spanMs = spansMs.find((span) => span >= latest.time - points[0].time) ?? longestSpanMs;
  const top = ceiling(Math.max(leastTop, ...points.flatMap((point) => series.map((key) => point[key] ?? 0))));
  const x = (point) => (100 - (100 * (latest.time - point.time)) / spanMs).toFixed(2);
  const y = (value) => (100 - (100 * value) / top).toFixed(2);

  const draw = (key) => (run) => {
    const line = `M${run.map((point) => `${x(point)} ${y(point[key])}`).join("L")}h0`;
    return [
      svg("path", { class: `area ${key}`, d: `${line}V100H${x(run[0])}Z` }),
      svg("path", { class: `line ${key}`, d: line }),
      run.at(-1) === latest && svg("path", { class: `line end ${key}`, d: `M100 ${y(latest[key])}h0` }),
    ];
  };
  // A line that never leaves zero would only hide the others.
  const drawn = series.filter((key, index) => index === 0 || points.some((point) => point[key] > 0));
  const legend = (key) =>
    html("span", { class: `key ${key}` }, html("strong", {}, format(latest[key])), ` ${key}`);
  const axis = (name, labels) =>
    html(
      "div",
      { class: name, "aria-hidden": true },
      labels.map((label) => html("span", {}, label)),
    );
  return [
    html("figcaption", {}, html("h3", {}, title), series.map(legend)),
    axis("y-axis", [top, top / 2, 0].map(compact)),
    svg(
      "svg",
      {
        viewBox: "0 0 100 100",
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `${title}, over ${duration(spanMs)}`,
      },
      svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }),
      drawn.map((key) => runsOf(points, key).map(draw(key))),
    ),
    axis("x-axis", [`${duration(spanMs)} ago`, "now"]),
  ];
}

export function showCharts(points) {
  const rates = { title: "Lines a second", series: ["queued", "delivered", "skipped"], format: rate };
  // A few seconds' worth of lines always waits for the next batch, and should not look like a mountain.
  const leastTop = 5 * Math.max(...points.map((point) => point.queued ?? 0));
  const backlog = { title: "Backlog", series: ["waiting"], format: count, leastTop };
  show(document.querySelector("#rates"), chart(points, rates));
  show(document.querySelector("#backlog"), chart(points, backlog));
}
