// The largest measurements. Sampling costs the daemon something, so it happens once, and then only on request.

import { getTop } from "./daemon.js";
import { html, show } from "./dom.js";
import { clock, count, counted, rate, size } from "./format.js";
import { sum } from "./history.js";
import { bar, empty, small, table } from "./widgets.js";

const section = document.querySelector("#top");
const button = section.querySelector("button");
const note = section.querySelector(".note");
const sampleSeconds = 3;
const mostRows = 10;
let hasSampled = false;

function senders({ senders: [first, ...others] }) {
  return first
    ? [first.sender, others.length > 0 && small(`and ${counted(others.length, "other")}`)]
    : small("unknown");
}

function measurementsTable({ seconds, measurements, other }) {
  const lines = sum(measurements.map((measurement) => measurement.lines)) + other.lines;
  const widestTag = ({ widest_tag: tag }) =>
    tag ? [html("code", {}, tag.key), small(counted(tag.values, "value"))] : "–";
  const columns = [
    { title: "Measurement", cell: ({ name }) => name },
    { title: "Main sender", cell: senders },
    { title: "Widest tag", cell: widestTag },
    { title: "Series", numeric: true, cell: ({ series }) => count(series) },
    { title: "Bytes/s", numeric: true, cell: ({ bytes }) => size(bytes / seconds) },
    { title: "Lines/s", numeric: true, cell: (row) => [rate(row.lines / seconds), bar(row.lines / lines)] },
  ];
  return table(columns, measurements.slice(0, mostRows));
}

async function sample() {
  if (button.ariaDisabled === "true") return;
  hasSampled = true;
  button.ariaDisabled = "true"; // Unlike `disabled`, this leaves it the keyboard's focus.
  show(note, `Sampling for ${sampleSeconds} s…`);
  try {
    const top = await getTop(sampleSeconds);
    const found = top.measurements.length;
    show(
      section.querySelector(".card"),
      found > 0 ? measurementsTable(top) : empty("No line arrived during the sample."),
    );
    show(
      note,
      `${found > mostRows ? `The first ${mostRows}, in` : "In"} a sample of ${top.seconds} s at ${clock(Date.now())}`,
    );
  } catch (error) {
    show(
      note,
      error.status === 429
        ? "Too many others are watching. Try again soon."
        : `The last call ${error.message}.`,
    );
  }
  button.ariaDisabled = "false";
}

button.addEventListener("click", sample);

export function offerTop(isTrusted) {
  section.hidden = !isTrusted;
  if (isTrusted && !hasSampled && !document.hidden) sample();
}
