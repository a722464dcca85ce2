#pragma once

#include <map>
#include <set>

#include "writer/batch.hpp"

namespace spillway {

// A batch that was sent ahead and needs nothing more, as it is kept across a stop.
struct SentAhead {
  LineRange lines;
  std::uint64_t bytes = 0;
  TimeSpan span;
};

// The batches of one queue that are under way, in order, with gaps for the lines that none has yet.
//
// A server may store requests that are in flight together in any order, so an older line may overwrite a
// newer one of the same point. Before the oldest batch is settled, it is therefore compared with each later
// batch that was sent before its answer came. The later batch then sends the points that they share again.
class Batches {
 public:
  bool empty() const { return batches_.empty(); }
  Batch& oldest() { return batches_.begin()->second; }
  // A batch is known by its end, since its first lines may be settled before the others.
  Batch& at(LineNumber end) { return batches_.at(end); }
  // Null if none is ready for a request.
  Batch* first_ready() { return ready_.empty() ? nullptr : &at(*ready_.begin()); }
  Batch& add(Batch batch);
  Batch remove(LineNumber end);
  // The state and the lines of a batch must change only through these, which keep the sums.
  void set_state(Batch& batch, Batch::State state);
  void settle_before(Batch& batch, LineNumber end);

  // The first lines from `from` on that no batch has, and how many batches lie before them.
  std::pair<LineRange, std::size_t> first_gap(LineNumber from, LineNumber tail) const;
  LineNumber end() const { return empty() ? 0 : batches_.rbegin()->first; }
  std::uint64_t line_count() const { return sums_.lines; }
  // Of the batches that went as a best effort, and succeeded.
  std::uint64_t stored_line_count() const { return sums_.stored_line_count; }
  LineSet stored_lines() const;

  // A long backlog is overtaken by a small batch each second, and they must not pile up in memory.
  void merge_with_previous(LineNumber end, const BatchLimits& limits);

  // Finds what the oldest batch may have overwritten in the others. If that takes a footprint which is not
  // known yet, it returns those lines instead, and must be called again after footprint_read().
  std::optional<LineRange> compare_with_oldest();
  // Nothing if the lines could not be read.
  void footprint_read(LineNumber end, std::optional<Footprint> footprint);
  // Older lines that may have been stored are gone, so nobody can tell any more what they overwrote.
  void send_all_again();

  std::vector<SentAhead> sent_ahead() const;
  void restore(const SentAhead& sent);

 private:
  // The later batches that the oldest may have overwritten.
  std::vector<Batch*> maybe_overwritten();
  bool has_room_for_points() const;
  void set_footprint(Batch& batch, Footprint footprint);
  void count_in(const Batch& batch);
  void count_out(const Batch& batch);

  // A long backlog may be overtaken by thousands of batches, and these are needed at every event.
  struct Sums {
    std::uint64_t lines = 0;
    std::uint64_t stored_line_count = 0;
    std::size_t points = 0;

    bool operator==(const Sums&) const = default;
  };

  std::map<LineNumber, Batch> batches_;
  std::set<LineNumber> ready_;
  Sums sums_;
};

}  // namespace spillway
