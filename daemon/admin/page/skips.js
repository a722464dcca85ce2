// The latest lines that were not delivered, with their causes and their senders.

import { html, show } from "./dom.js";
import { clock, count, words } from "./format.js";
import { empty, small, table } from "./widgets.js";

const withoutPort = (sender) => sender?.replace(/:\d+(?= |$)/, "");
const withoutNumbers = (detail) => detail?.replace(/\b\d+\b/g, "");

// One fault fills the ledger with skips that differ only in their line. The newest stands for them all.
function grouped(recent) {
  const groups = new Map();
  for (const skip of recent.toSorted((left, right) => left.last_seen.localeCompare(right.last_seen))) {
    const key = JSON.stringify([skip.reader, withoutPort(skip.sender), withoutNumbers(skip.detail)]);
    const sightings = skip.sightings + (groups.get(key)?.sightings ?? 0);
    groups.delete(key);
    groups.set(key, { ...skip, sightings });
  }
  return [...groups.values()].reverse();
}

// A reader is the name of a listener or a database, a space, and the reason.
const ownerOf = ({ reader, reason }) => reader.slice(0, -reason.length - 1);

const where = { title: "Reason", cell: (skip) => [words(skip.reason), small(ownerOf(skip))] };
const text = [
  { title: "Cause and line", cell: ({ detail, sample }) => [detail, sample && html("samp", {}, sample)] },
  { title: "Sender", cell: ({ sender }) => sender ?? small("not recorded") },
];
const when = {
  title: "Last seen",
  numeric: true,
  cell: (skip) => [clock(skip.last_seen), skip.sightings > 1 && small(`${count(skip.sightings)}+ times`)],
};

export function showSkips({ skip_ledger: { recent }, trusted }) {
  show(
    document.querySelector("#skips .card"),
    recent.length > 0
      ? table([where, ...(trusted ? text : []), when], grouped(recent))
      : empty("No line has been skipped since spillway started."),
  );
}
