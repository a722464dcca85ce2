// The table of databases. It draws only the first of them, so a thousand cost little more than ten.

import { html, show } from "./dom.js";
import { count, duration, rate, size, words } from "./format.js";
import { skippedLines, unwantedSkips } from "./history.js";
import { stateOf } from "./owners.js";
import { bar, empty, icon, small, table } from "./widgets.js";

const section = document.querySelector("#databases");
const filter = section.querySelector("input");
const more = section.querySelector(".more");
const firstRows = 10;
let limit = firstRows;
let databases = [];

function waiting({ counters }) {
  return [
    count(counters.lines_pending),
    counters.oldest_pending_ms >= 2000 && small(`for ${duration(counters.oldest_pending_ms)}`),
  ];
}

function spool({ counters, problem }) {
  const share = counters.spool_bytes / Math.max(counters.spool_max_bytes, 1);
  const tone = problem?.kind.startsWith("spool_") ? problem.severity : "";
  return [
    size(counters.spool_bytes),
    small(`of ${size(counters.spool_max_bytes)}`),
    share >= 0.01 && bar(share, tone),
  ];
}

function deadLetters({ counters: { dead_letters: letters } }) {
  return [
    count(letters.lines + letters.unsure + letters.invalid),
    letters.evicted > 0 && small(`${count(letters.evicted)} evicted`),
  ];
}

function skipped({ counters }) {
  const reasons = unwantedSkips(counters).map(([reason]) => words(reason));
  return [count(skippedLines(counters)), reasons.length > 0 && small(reasons.join(", "))];
}

const columns = [
  { title: "Database", cell: ({ name, tone }) => html("span", { class: "with-icon" }, icon(tone), name) },
  { title: "State", cell: stateOf },
  { title: "In/s", numeric: true, cell: ({ rates }) => rate(rates?.received) },
  { title: "Out/s", numeric: true, cell: ({ rates }) => rate(rates?.delivered) },
  { title: "Delivered", numeric: true, cell: ({ counters }) => count(counters.lines_delivered) },
  { title: "Waiting", numeric: true, cell: waiting },
  { title: "Spool", numeric: true, cell: spool },
  { title: "Dead letters", numeric: true, cell: deadLetters },
  { title: "Skipped", numeric: true, cell: skipped },
];

function draw() {
  const wanted = filter.value.trim().toLowerCase();
  const matches = databases.filter((database) =>
    `${database.name} ${stateOf(database)}`.toLowerCase().includes(wanted),
  );
  const rows = matches.slice(0, limit);
  const nothing = databases.length > 0 ? "No database matches the filter." : "No database is open yet.";
  show(section.querySelector(".card"), rows.length > 0 ? table(columns, rows) : empty(nothing));
  const note = `${count(rows.length)} of ${count(databases.length)}, the worst first`;
  show(section.querySelector(".note"), rows.length < databases.length && note);
  filter.hidden = databases.length <= 5 && !wanted;
  more.hidden = rows.length === matches.length;
}

filter.addEventListener("input", () => {
  limit = firstRows;
  draw();
});
more.addEventListener("click", () => {
  limit += 100;
  draw();
});

export function showDatabases(latest) {
  databases = latest;
  draw();
}
