// Turns successive readings of /stats into rates, and keeps the points of the charts.

export const longestSpanMs = 5 * 60 * 1000;
// Lines leave in batches, so the rate of a single second would jump about.
const smoothingMs = 4000;

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// Without the lines that were dropped on purpose.
export const unwantedSkips = ({ lines_skipped: skipped }) =>
  Object.entries(skipped).filter(
    ([reason, lines]) => lines > 0 && reason !== "filtered" && reason !== "purged",
  );

export const skippedLines = (owner) => sum(unwantedSkips(owner).map(([, lines]) => lines));

function countersIn(stats) {
  const counters = (owner) => ({
    received: owner.lines_received,
    delivered: owner.lines_delivered ?? 0,
    skipped: skippedLines(owner),
  });
  return {
    uptimeMs: stats.uptime_ms,
    listeners: new Map(stats.listeners.map((listener) => [listener.listen, counters(listener)])),
    databases: new Map(Object.entries(stats.databases).map(([name, database]) => [name, counters(database)])),
  };
}

function ratesBetween(before, now, seconds) {
  const rates = new Map();
  for (const [name, counters] of now) {
    const rate = (key) => Math.max(0, counters[key] - (before.get(name)?.[key] ?? 0)) / seconds;
    rates.set(name, { received: rate("received"), delivered: rate("delivered"), skipped: rate("skipped") });
  }
  return rates;
}

export class History {
  #readings = []; // Of the last `smoothingMs`, and one before.
  points = []; // A point without values is a gap in the charts.

  // Returns the rates of each listener and database by name. At first there are none.
  add(stats, time) {
    const now = countersIn(stats);
    if (now.uptimeMs <= this.#readings.at(-1)?.uptimeMs) this.interrupt(); // The daemon has restarted.
    while (now.uptimeMs - this.#readings[1]?.uptimeMs >= smoothingMs) this.#readings.shift();
    const before = this.#readings[0];
    this.#readings.push(now);

    const point = {
      time,
      waiting: sum(Object.values(stats.databases).map((database) => database.lines_pending)),
    };
    const rates = { listeners: new Map(), databases: new Map() };
    if (before) {
      const seconds = (now.uptimeMs - before.uptimeMs) / 1000;
      rates.listeners = ratesBetween(before.listeners, now.listeners, seconds);
      rates.databases = ratesBetween(before.databases, now.databases, seconds);
      const total = (owners, key) => sum([...owners.values()].map((owner) => owner[key]));
      // A line that is copied to two databases is delivered twice, so it is counted twice on the way in too.
      point.queued = total(rates.databases, "received");
      point.delivered = total(rates.databases, "delivered");
      point.skipped = total(rates.listeners, "skipped") + total(rates.databases, "skipped");
    }
    this.points = [...this.points.filter((old) => time - old.time <= longestSpanMs), point];
    return rates;
  }

  // What happens until the next reading is unknown.
  interrupt() {
    if (this.#readings.length > 0) this.points.push({ time: this.points.at(-1).time });
    this.#readings = [];
  }
}
