#pragma once

#include "ingest/http/api.hpp"
#include "ingest/http/receipt.hpp"
#include "ingest/routing_sink.hpp"
#include "protocol/line_reader.hpp"

namespace spillway {

// Turns the body of one write into records as it arrives. Its good lines go to their spools all together or
// not at all, and until then nothing of it shows in a counter.
class RequestSink final : public RoutingSink, public std::enable_shared_from_this<RequestSink> {
 public:
  // `targets` get the lines that no route matches.
  RequestSink(Listener& listener, const WriteRequest& request, Targets targets, Peer client);

  // Once this returns a refusal, the sink is of no more use.
  std::optional<Reply> feed(std::string_view piece);
  // For a caller that looks at the lines before finish(), which does this too.
  void end_input();
  // The receipt gets the answer, perhaps before this returns.
  void finish(const std::shared_ptr<Receipt>& receipt);

  // Whether it adds to lines that a slow disk has let pile up.
  bool must_wait() const;
  std::size_t memory() const;

  const LineReader& reader() const { return reader_; }
  using RoutingSink::counts;
  using RoutingSink::letters;
  using RoutingSink::parts;

  void skip(const BadLine& line) override;
  void note_repairs(const RepairedLine& line) override;

 private:
  template <class Step>
  void read_with(Step step);
  std::optional<Reply> lack_of_room() const;
  Reply complaint(bool rest_was_kept) const;
  void conclude(const SpoolWrite::Outcome& outcome, const std::shared_ptr<Receipt>& receipt);

  Listener& listener_;  // Not to be used after finish(): it may be gone by the time the disk answers.
  const std::shared_ptr<ListenerCounters> counters_;
  const std::shared_ptr<const Router> router_;
  const Targets targets_;
  const Peer client_;
  const LineRules rules_;
  const bool accepts_partial_;
  const bool awaits_delivery_;
  const bool is_from_file_;
  Stamper one_stamp_;
  LineReader reader_;
  TimeScale::Suspects suspects_;

  // The first bad lines are named in the answer. The others are only counted.
  std::vector<BadLine> examples_;
  std::list<std::string> example_texts_;
  SkipCounts unlisted_{};
};

}  // namespace spillway
