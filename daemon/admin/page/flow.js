// The way from the listeners through the spools to the databases.

import { html, show, svg } from "./dom.js";
import { count, counted, rate, size } from "./format.js";
import { skippedLines, sum } from "./history.js";
import { isFailing, stateOf } from "./owners.js";
import { icon, small } from "./widgets.js";

const mostNodes = 4;

const totalRate = (owners, key) =>
  owners[0]?.rates ? sum(owners.map((owner) => owner.rates[key])) : undefined;

// Those that do not fit share the last node. Being the least troubled, they are as bad as their first.
function nodesOf(owners, noun, key, describe) {
  const alone = owners.length > mostNodes ? owners.slice(0, mostNodes - 1) : owners;
  const rest = owners.slice(alone.length);
  const nodes = alone.map((owner) => ({ ...owner, note: describe(owner), perSecond: owner.rates?.[key] }));
  if (rest.length === 0) return nodes;
  const troubled = rest.filter((owner) => owner.problem).length;
  const note = troubled > 0 ? `${count(troubled)} with a problem` : "all well";
  return [
    ...nodes,
    { name: counted(rest.length, `more ${noun}`), tone: rest[0].tone, note, perSecond: totalRate(rest, key) },
  ];
}

function describeListener({ counters }) {
  const skipped = skippedLines(counters);
  const notes = [
    counted(counters.lines_received, "line"),
    counters.connections > 0 && counted(counters.connections, "connection"),
    skipped > 0 && `${count(skipped)} skipped`,
  ];
  return notes.filter(Boolean).join(" · ");
}

const describeDatabase = (database) =>
  `${stateOf(database)} · ${count(database.counters.lines_pending)} waiting`;

const nodeList = (title, nodes) =>
  html(
    "ul",
    { "aria-label": title },
    nodes.map(({ name, tone, note, perSecond }) =>
      html(
        "li",
        {},
        icon(tone),
        html("span", { class: "name", title: name }, name),
        html("span", { class: "rate" }, rate(perSecond), small("/s")),
        small(note),
      ),
    ),
  );

// A curve from each node to the middle, as thick as its share of the lines. All nodes have the same height.
function streams(side, nodes, rows, fastest) {
  const curve = (node, index) => {
    const flows = node.perSecond > 0 && !isFailing(node); // A rate takes some seconds to fall.
    const y = (rows - nodes.length) / 2 + index + 0.5;
    return svg("path", {
      d: `M0 ${y}C.55 ${y} .45 ${rows / 2} 1 ${rows / 2}`,
      class: flows ? "" : `dry ${node.tone}`,
      "stroke-width": flows ? (2 + (14 * node.perSecond) / fastest).toFixed(1) : 1.5,
    });
  };
  const drawing = svg("svg", { viewBox: `0 0 1 ${rows}`, preserveAspectRatio: "none" }, nodes.map(curve));
  return html("div", { class: `streams ${side}`, "aria-hidden": true }, drawing);
}

export function showFlow({ listeners, databases }) {
  const sources = nodesOf(listeners, "listener", "received", describeListener);
  const sinks = nodesOf(databases, "database", "delivered", describeDatabase);
  const rows = Math.max(sources.length, sinks.length, 1);
  const fastest = Math.max(...[...sources, ...sinks].map((node) => node.perSecond ?? 0));
  const total = (key) => sum(databases.map((database) => database.counters[key]));
  show(
    document.querySelector("#flow"),
    html("h3", {}, "Listeners"),
    nodeList("Listeners", sources),
    streams("in", sources, rows, fastest),
    html(
      "p",
      { class: "spool" },
      html("strong", {}, count(total("lines_pending"))),
      small(`waiting · ${size(total("spool_bytes"))}`),
    ),
    streams("out", sinks, rows, fastest),
    html("h3", {}, "Databases"),
    nodeList("Databases", sinks),
  );
}
