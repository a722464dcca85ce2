#pragma once

#include "ingest/listener.hpp"

namespace spillway {

// The one path of every good line, from a socket or a request: it is routed, gets its tags, and is laid out
// as records for each of its databases. Whatever is to edit, limit or watch lines belongs in take(), and must
// turn off takes_runs() while it is in use.
class RoutingSink : public LineSink {
 public:
  void take(const Line& line) final;
  bool takes_runs() const final { return all_go_to_fallback_ && !router_->adds_tags(); }
  void take_run(const LineRun& run) final;

  // The lines from here to the next call came in one datagram or request, and should go upstream together.
  void begin_message();

 protected:
  explicit RoutingSink(RecordPool& pool) : pool_(pool) {}

  // `fallback` gets the lines that no route matches. Both must last until the parts have been taken.
  void aim(const Router& router, const Targets& fallback);

  // One for each database that has lines.
  std::vector<SpoolWrite::Part>& parts() { return parts_; }
  const std::vector<SpoolWrite::Part>& parts() const { return parts_; }
  LineCounts& counts() { return counts_; }

 private:
  RecordBuffer& records_for(const DatabaseLease& database);
  RecordBuffer& shared_records();
  std::shared_ptr<RecordBuffer> new_records(std::size_t record_bytes);

  RecordPool& pool_;
  const Router* router_ = nullptr;
  const Targets* fallback_ = nullptr;
  bool all_go_to_fallback_ = false;
  bool is_in_message_ = false;
  std::vector<SpoolWrite::Part> parts_;
  LineCounts counts_;
};

}  // namespace spillway
