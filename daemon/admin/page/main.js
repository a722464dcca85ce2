// Asks the daemon again and again while the tab is in view, and hands each answer to the sections.

import { showCharts } from "./charts.js";
import { getStall, getStats } from "./daemon.js";
import { showDatabases } from "./databases.js";
import { show } from "./dom.js";
import { showFlow } from "./flow.js";
import { clock, duration } from "./format.js";
import { History } from "./history.js";
import { ownersIn } from "./owners.js";
import { showSkips } from "./skips.js";
import { offerToken } from "./token.js";
import { offerTop } from "./top.js";
import { showSilence, showStall, showVerdict } from "./verdict.js";

const main = document.querySelector("main");
const history = new History();
let last; // The time of the last answer, and the version that gave it.

function showReading(stats, stall) {
  // After an upgrade, these scripts may no longer fit the daemon's answers.
  if (last && last.version !== stats.version) location.reload();
  last = { time: Date.now(), version: stats.version };

  if (stall) showStall(stall);
  else showVerdict(stats);
  const owners = ownersIn(stats, history.add(stats, last.time));
  showFlow(owners);
  showCharts(history.points);
  showSkips(stats);
  showDatabases(owners.databases);
  offerToken(stats.trusted);
  offerTop(stats.trusted);
  const about = `spillway ${stats.version} · up for ${duration(stats.uptime_ms)} · read at ${clock(last.time)}`;
  show(document.querySelector("#about"), about);
  main.hidden = false;
  main.classList.remove("stale");
}

function showFailure(error) {
  history.interrupt();
  showSilence(error, last?.time);
  main.classList.add("stale");
}

async function untilInView() {
  while (document.hidden) {
    history.interrupt();
    document.title = "spillway"; // A verdict there would grow old unnoticed.
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

for (;;) {
  await untilInView();
  const start = performance.now();
  await Promise.all([getStats(), getStall()])
    .then(([stats, stall]) => showReading(stats, stall), showFailure)
    .catch(reportError); // One answer that cannot be drawn must not freeze the page.
  // An answer about a thousand databases is work for both sides, so a slow one is asked for less often.
  const pauseMs = Math.min(Math.max(1000, 5 * (performance.now() - start)), 3000);
  await new Promise((resolve) => setTimeout(resolve, pauseMs));
}
