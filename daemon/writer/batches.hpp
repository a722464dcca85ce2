#pragma once

#include <map>

#include "writer/batch.hpp"

namespace spillway {

// A batch that was sent ahead and needs nothing more, as it is kept across a stop.
struct SentAhead {
  LineRange lines;
  std::uint64_t bytes = 0;
  TimeSpan span;
};

// The batches of one queue that are under way, in order, with gaps for the lines that none has yet. It keeps
// the rule of order: a server may store requests that overlap in time in any order, so before the oldest
// batch is settled, each later one that was not sent strictly after it learns which of their points are the
// same.
class Batches {
 public:
  bool empty() const { return batches_.empty(); }
  Batch& oldest() { return batches_.begin()->second; }
  // A batch is known by its end, since its first lines may be settled before the others.
  Batch& at(LineNumber end) { return batches_.at(end); }
  Batch* find(Batch::State state);
  Batch& add(Batch batch);
  Batch remove(LineNumber end);

  // The first lines from `from` on that no batch has, and how many batches lie before them.
  std::pair<LineRange, std::size_t> first_gap(LineNumber from, LineNumber tail) const;
  LineNumber end() const { return empty() ? 0 : batches_.rbegin()->first; }
  // Those of the batches that the server has taken, or of all.
  std::uint64_t lines(bool only_taken) const;
  LineSet stored_lines() const;

  // A long backlog is overtaken by a small batch each second, and they must not pile up in memory.
  void merge_with_previous(LineNumber end, const BatchLimits& limits);

  // The lines whose footprint must be known before compare_with_oldest().
  std::optional<LineRange> next_survey();
  // Nothing if the lines could not be read.
  void surveyed(LineNumber end, std::optional<Footprint> footprint);
  void compare_with_oldest();
  // Older lines that may have been stored are gone, so nobody can tell any more what they overwrote.
  void distrust_all();

  std::vector<SentAhead> sent_ahead() const;
  void restore(const SentAhead& sent);

 private:
  // The later batches that the oldest may have overwritten.
  std::vector<Batch*> exposed();
  bool has_room_for_points() const;

  std::map<LineNumber, Batch> batches_;
};

}  // namespace spillway
