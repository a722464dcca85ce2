#pragma once

#include <deque>
#include <mutex>

#include "queue/line_set.hpp"
#include "spool/storage.hpp"

namespace spillway {

// Which lines of one replica's queue the other replicas were given too, and which of them its server has
// stored. Each replica numbers its lines in its own way, so they are matched by *stretches*: runs of lines
// that went to all of them with nothing in between. A stretch has the same id in each.
//
//     east   ├─ before west was added ─┼─ stretch 7 ─┼─ a replay ─┼─ stretch 2 ─►
//     west                             ├─ stretch 7 ─┼─ stretch 2 ─►
//
// Any thread may call it. Only the constructor and save() wait for the disk.
class SharedLines {
 public:
  using StretchId = std::uint64_t;

  // Where a line lies, in terms that all replicas understand.
  struct Place {
    StretchId stretch = 0;
    std::uint64_t offset = 0;

    bool operator==(const Place&) const = default;
  };

  // Reads what an earlier run has saved.
  SharedLines(Storage& storage, Position position);

  // ---- Adding lines.

  // Nothing unless the lines just before `tail` went to that many replicas, since the last call of
  // end_stretch().
  std::optional<Place> next_place(LineNumber tail, std::size_t replicas) const;
  void add_shared(LineRange lines, StretchId stretch, std::size_t replicas);
  void end_stretch();

  // ---- What became of them.

  // Its server has stored the lines before `end`, but for those that are lost.
  void note_stored(LineNumber end);
  void note_lost(const LineSet& lines);
  // The end of the run of lines from `line` on that `other` has stored. It is `line` if there are none.
  LineNumber stored_by(const SharedLines& other, LineNumber line) const;

  // Does nothing unless a stretch has begun or ended, or lines were lost. A failure leaves it for the next
  // call.
  void save();

 private:
  struct Stretch {
    StretchId id = 0;
    LineRange lines;
  };
  struct StoredRun {
    std::uint64_t lines = 0;
    bool ends_stretch = false;
  };

  StoredRun stored_from(Place place) const;
  std::string encode() const;
  void decode(std::string_view text);

  Storage& storage_;
  const LineNumber recovered_tail_;
  std::mutex saving_;  // Held over the disk. It is taken first.

  mutable std::mutex mutex_;  // Guards all below. No other lock is taken under it.
  std::deque<Stretch> stretches_;
  std::size_t open_for_replicas_ = 0;  // 0 once the last stretch has ended.
  LineSet lost_;
  LineNumber stored_before_;
  bool is_saved_ = true;
};

}  // namespace spillway
