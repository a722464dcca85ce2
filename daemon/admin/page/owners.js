// The listeners and the databases of a reading, each with its rates and its worst problem, the worst first.

// Maps each name in the problems' `member` to its first problem, and to the place of that mention.
function mentionsIn(problems, member) {
  const mentions = new Map();
  for (const problem of problems) {
    for (const name of problem[member]) {
      if (!mentions.has(name)) mentions.set(name, { problem, place: mentions.size });
    }
  }
  return mentions;
}

function ranked(named, mentions, rates) {
  const owners = named.map(([name, counters]) => ({
    name,
    counters,
    rates: rates.get(name),
    problem: mentions.get(name)?.problem,
    tone: mentions.get(name)?.problem.severity ?? "well",
  }));
  const place = (owner) => mentions.get(owner.name)?.place ?? mentions.size;
  return owners.sort((left, right) => place(left) - place(right));
}

export function ownersIn(stats, rates) {
  const listeners = stats.listeners.map((listener) => [listener.listen, listener]);
  return {
    listeners: ranked(listeners, mentionsIn(stats.problems, "listeners"), rates.listeners),
    databases: ranked(
      Object.entries(stats.databases),
      mentionsIn(stats.problems, "databases"),
      rates.databases,
    ),
  };
}

export const isFailing = ({ counters }) => ["retrying", "misconfigured"].includes(counters?.state);

// A working database changes between idle and sending all the time, which tells a reader nothing.
export function stateOf({ counters, problem }) {
  if (problem?.kind === "spool_full" || problem?.kind === "spool_failing") return "spool full";
  if (isFailing({ counters })) return counters.state;
  return counters.lines_delivered + counters.lines_pending > 0 ? "delivering" : "idle";
}
