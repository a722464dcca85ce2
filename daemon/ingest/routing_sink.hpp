#pragma once

#include "ingest/listener.hpp"
#include "protocol/series.hpp"

namespace spillway {

// The one path of every good line, from a socket or a request: it gets its tags, is edited, shown to the
// watchers, routed and held against the series limit, and is laid out as records for each of its databases.
// Each block of input takes the shortest way that does all that is asked for at that moment.
class RoutingSink : public LineSink {
 public:
  void take(const Line& line) final;
  bool takes_runs() const final { return way_ == Way::copy && !router_->adds_tags(); }
  void take_run(const LineRun& run) final;

  // Who has sent the lines from here on. It must last until their skips have been reported.
  void set_sender(const Peer& sender) { sender_ = &sender; }
  // The lines from here to the next call came in one datagram or request, and should go upstream together.
  void begin_message();

 protected:
  explicit RoutingSink(IngestContext& context) : context_(context) {}

  // `fallback` gets the lines that no route matches. Both must last until the parts have been taken.
  void aim(const Router& router, const Targets& fallback);

  IngestContext& context() const { return context_; }
  const Peer& sender() const { return *sender_; }
  LineCounts& counts() { return counts_; }
  // Each has one for each database that has lines.
  std::vector<SpoolWrite::Part>& parts() { return parts_; }
  const std::vector<SpoolWrite::Part>& parts() const { return parts_; }
  const std::vector<LetterPile>& letters() const { return letters_; }

  bool has_skips() const { return !unreported_.empty() || !letters_.empty(); }
  // Tells the ledger and the databases of the good lines that were skipped since the last call, and returns
  // those that are to be kept as dead letters.
  std::vector<LetterPile> report_skips(const ListenerCounters& listener);

 private:
  enum class Way {
    copy,     // Every line goes to the fallback.
    route,    // Routes pick the databases.
    inspect,  // There are edits, watchers or a series limit too.
  };
  // Good lines that the listener has skipped for one cause, since its skips were last reported.
  struct Unreported {
    Reason reason{};
    std::string cause;
    std::string sample;
    std::uint64_t lines = 0;
  };

  void inspect(const Line& sent);
  void skip_edited(LineEditor::Outcome outcome, const LineEditor& editor);
  void count_skip(Reason reason, std::string_view cause, std::string_view sample = {});
  std::span<const DatabaseLease> route(const Line& line);
  bool is_within_limit(const Line& line, const DatabaseLease& database);

  RecordBuffer& records_for(const DatabaseLease& database);
  RecordBuffer& shared_records();
  std::shared_ptr<RecordBuffer> new_records(std::size_t record_bytes);

  IngestContext& context_;
  const Router* router_ = nullptr;
  const Targets* fallback_ = nullptr;
  const Peer* sender_ = nullptr;
  Way way_ = Way::copy;
  Instant aimed_at_;  // Set only to inspect.
  bool is_in_message_ = false;
  SeriesHashes hashes_;

  std::vector<SpoolWrite::Part> parts_;
  std::vector<LetterPile> letters_;
  LineCounts counts_;
  std::vector<Unreported> unreported_;
};

}  // namespace spillway
