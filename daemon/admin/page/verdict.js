// The first line, and the problems below it. Their words come from the daemon, unless it is silent.

import { html, show } from "./dom.js";
import { clock, count } from "./format.js";
import { icon } from "./widgets.js";

const banner = document.querySelector("#verdict");
const list = document.querySelector("#problems");
const announcement = document.querySelector("#announcement");
const namesShown = 5;
let announced;

// A command moves to the next line as a whole, together with the stop that follows it.
function withCode(text) {
  return text.split(/(`[^`]*`[.,]?)/).map((part) => {
    const [, code, stop] = part.split("`");
    return code ? html("span", { class: "unbroken" }, html("code", {}, code), stop) : part;
  });
}

function names({ databases = [], listeners = [] }) {
  const all = [...databases, ...listeners];
  const rest = all.length > namesShown ? ` and ${count(all.length - namesShown)} more` : "";
  return all.length > 1 && html("p", { class: "names" }, all.slice(0, namesShown).join(", ") + rest);
}

const explanation = (problem) => [
  names(problem),
  problem.detail && html("p", { class: "detail" }, html("samp", {}, problem.detail)),
  html("p", { class: "advice" }, withCode(problem.advice)),
];

function showHeadline(problem) {
  banner.className = problem.severity;
  show(
    banner.firstElementChild,
    icon(problem.severity),
    html("h1", {}, problem.summary),
    explanation(problem),
  );
  document.title = `${problem.summary} · spillway`;
  // The numbers in a summary change every second, and a screen reader should not read out each change.
  const news = `${problem.kind} ${problem.subject}`;
  if (news !== announced) announcement.textContent = problem.summary;
  announced = news;
}

function allIsWell(stats) {
  const hasLines = stats.listeners.some((listener) => listener.lines_received > 0);
  return {
    severity: "well",
    summary: stats.problems.length > 0 ? "All is well now." : "All is well.",
    advice: hasLines ? "No line is being lost or held up." : "No line has arrived since spillway started.",
  };
}

export function showVerdict(stats) {
  const [worst, ...rest] = stats.problems;
  const isWell = !worst || worst.severity === "notice";
  showHeadline(isWell ? allIsWell(stats) : worst);
  const item = (problem) =>
    html(
      "li",
      {},
      icon(problem.severity),
      html("p", { class: "summary" }, problem.summary),
      explanation(problem),
    );
  show(list, (isWell ? stats.problems : rest).map(item));
}

export function showSilence(error, lastAnswer) {
  const figures = lastAnswer ? `The figures below are from ${clock(lastAnswer)}. ` : "";
  showHeadline({
    severity: "critical",
    kind: "silent",
    summary: "spillway is not answering.",
    advice: `The last call ${error.message}. Check that spillway runs, and read its log. ${figures}This page keeps trying.`,
  });
}

export function showStall(detail) {
  showHeadline({
    severity: "critical",
    kind: "stalled",
    summary: "spillway is stuck.",
    detail,
    advice: "It answers, but moves no lines. If this lasts, restart it. The lines in its spools are kept.",
  });
}
