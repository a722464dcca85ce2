#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "admin/counters.hpp"
#include "admin/snapshot.hpp"
#include "base/text.hpp"
#include "generated/build_info.hpp"

namespace spillway {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string escaped = printable(value);
  boost::replace_all(escaped, "\\", "\\\\");
  boost::replace_all(escaped, "\"", "\\\"");
  return fmt::format("{}=\"{}\"", name, escaped);
}

std::string_view type_of(std::string_view metric) {
  return metric.ends_with("_total") ? "counter" : "gauge";
}

// Writes the families of one kind of thing, with a sample for each thing.
template <class Stats>
class Families {
 public:
  Families(std::string& out, std::string_view kind) : out_(out), kind_(kind) {}

  void add(std::string_view name, const Stats& stats) { things_.emplace_back(label(kind_, name), &stats); }

  // `samples(stats, emit)` calls `emit(value, more labels, suffix)`.
  template <class Samples>
  void family(std::string_view metric, std::string_view meaning, Samples samples,
              std::string_view type = "") {
    const std::string name = fmt::format("spillway_{}_{}", kind_, metric);
    if (type.empty()) type = type_of(name);
    out_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, meaning, type);
    for (const auto& thing : things_) {
      samples(*thing.second, [&](auto value, std::string_view more = "", std::string_view suffix = "") {
        out_ += fmt::format("{}{}{{{}{}{}}} {}\n", name, suffix, thing.first, more.empty() ? "" : ",", more,
                            value);
      });
    }
  }

  void counters(std::span<const Counter<Stats>> table) {
    for (const Counter<Stats>& counter : table) {
      family(counter.metric, counter.meaning, [&](const Stats& stats, auto emit) {
        emit(static_cast<double>(stats.*counter.value) * counter.scale);
      });
    }
  }

  void skips(std::span<const Reason> reasons) {
    family("lines_skipped_total", "Lines that will not be delivered.", [&](const Stats& stats, auto emit) {
      for (const Reason reason : reasons) {
        emit(stats.lines_skipped[reason], label("reason", reason_names[reason]));
      }
    });
  }

  void histogram(std::string_view metric, std::string_view meaning, Histogram Stats::* member) {
    const auto samples = [&](const Stats& stats, auto emit) {
      const auto& [bounds, counts, sum] = stats.*member;
      std::uint64_t count = 0;
      for (std::size_t index = 0; index < counts.size(); ++index) {
        emit(count += counts[index],
             label("le", index < bounds.size() ? fmt::to_string(bounds[index]) : "+Inf"), "_bucket");
      }
      emit(sum, "", "_sum");
      emit(count, "", "_count");
    };
    family(metric, meaning, samples, "histogram");
  }

 private:
  std::string& out_;
  std::string_view kind_;
  std::vector<std::pair<std::string, const Stats*>> things_;
};

// A family with one sample.
std::string single(std::string_view name, std::string_view meaning, std::uint64_t value,
                   std::string_view labels = "") {
  return fmt::format("# HELP spillway_{0} {1}\n# TYPE spillway_{0} {4}\nspillway_{0}{2} {3}\n", name, meaning,
                     labels, value, type_of(name));
}

}  // namespace

std::string prometheus_text(const Snapshot& snapshot) {
  std::string out = single("build_info", "The version that runs.", 1, '{' + label("version", version) + '}');
  out +=
      single("config_reload_failed", "1 if the last reload was refused.", snapshot.reload.last_error ? 1 : 0);
  out += single("unclaimed_spools", "Spools with lines that no database claims.",
                snapshot.unclaimed_spools.size());
  out += single("log_lines_dropped_total", "Log lines that the reader of the log did not take in time.",
                snapshot.log_lines_dropped);

  Families<ListenerStats> listeners(out, "listener");
  for (const ListenerStats& listener : snapshot.listeners) listeners.add(listener.listen, listener);
  listeners.counters(listener_counters);
  listeners.family("http_refusals_total", "HTTP requests of which nothing was kept, by cause.",
                   [](const ListenerStats& stats, auto emit) {
                     for (std::size_t cause = 0; cause < refusal_cause_names.size(); ++cause) {
                       emit(stats.http_refusals.at(cause), label("cause", refusal_cause_names.at(cause)));
                     }
                   });
  listeners.skips(listener_reasons);

  Families<DatabaseStats> databases(out, "database");
  for (const auto& [name, database] : snapshot.databases) databases.add(name, database);
  databases.counters(database_counters);
  databases.counters(dead_letter_counters);
  databases.skips(database_reasons);
  databases.family("spool_full", "1 while the spool is at its cap or cannot be written.",
                   [](const DatabaseStats& stats, auto emit) { emit(stats.spool_full ? 1 : 0); });
  databases.family("state", "1 for the writer's state.", [](const DatabaseStats& stats, auto emit) {
    for (const auto& [name, state] : state_names) emit(stats.state == state ? 1 : 0, label("state", name));
  });
  databases.histogram("request_seconds", "Time that requests to the server took.",
                      &DatabaseStats::request_seconds);
  databases.histogram("batch_lines", "Lines in each batch.", &DatabaseStats::batch_lines);
  return out;
}

}  // namespace spillway
