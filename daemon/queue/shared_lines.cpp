#include "queue/shared_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "spool/checked_file.hpp"

namespace spillway {
namespace {

constexpr const char* shared_lines_name = "shared-lines";
constexpr LineNumber open_end = UINT64_MAX;
// What is forgotten beyond this counts as not stored, which is the safe side.
constexpr std::size_t max_remembered = 1024;

std::uint64_t take_number(std::string_view& row) {
  return to_integer<std::uint64_t>(take_until(row, ' ')).value_or(0);
}

}  // namespace

SharedLines::SharedLines(Storage& storage, Position position)
    : storage_(storage), recovered_tail_(position.tail), stored_before_(position.committed) {
  decode(read_checked(storage_, shared_lines_name).value_or(""));
}

std::optional<SharedLines::Place> SharedLines::next_place(LineNumber tail, std::size_t replicas) const {
  const std::scoped_lock lock(mutex_);
  if (open_for_replicas_ != replicas || stretches_.back().lines.end != tail) return std::nullopt;
  return Place{stretches_.back().id, stretches_.back().lines.size()};
}

void SharedLines::add_shared(LineRange lines, StretchId stretch, std::size_t replicas) {
  const std::scoped_lock lock(mutex_);
  if (stretches_.empty() || stretches_.back().id != stretch) {
    stretches_.push_back({stretch, lines});
    if (stretches_.size() > max_remembered) stretches_.pop_front();
    is_saved_ = false;
  }
  stretches_.back().lines.end = lines.end;
  if (std::exchange(open_for_replicas_, replicas) == 0) is_saved_ = false;
}

void SharedLines::end_stretch() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(open_for_replicas_, 0) > 0) is_saved_ = false;
}

void SharedLines::note_stored(LineNumber end) {
  const std::scoped_lock lock(mutex_);
  stored_before_ = std::max(stored_before_, end);
}

void SharedLines::note_lost(const LineSet& lines) {
  const std::scoped_lock lock(mutex_);
  if (stretches_.empty() || lines.empty() || lines.front() >= stretches_.back().lines.end) return;
  lost_.merge(lines);
  while (lost_.runs().size() > max_remembered) {
    lost_.add(LineSet({lost_.runs()[0].end, lost_.runs()[1].first}));
  }
  is_saved_ = false;
}

LineNumber SharedLines::stored_by(const SharedLines& other, LineNumber line) const {
  std::unique_lock lock(mutex_);
  const auto found =
      std::ranges::upper_bound(stretches_, line, {}, [](const Stretch& it) { return it.lines.end; });
  if (found == stretches_.end() || found->lines.first > line) return line;
  const Stretch own = *found;
  lock.unlock();

  const StoredRun run = other.stored_from({own.id, line - own.lines.first});
  // A crash in the middle of a write leaves its lines with some replicas only. No sender was told that they
  // are safe, and they must not hold up all that come after them.
  if (run.ends_stretch && own.lines.end <= recovered_tail_) return own.lines.end;
  return std::min(line + run.lines, own.lines.end);
}

SharedLines::StoredRun SharedLines::stored_from(Place place) const {
  const std::scoped_lock lock(mutex_);
  const auto stretch = std::ranges::find(stretches_.rbegin(), stretches_.rend(), place.stretch, &Stretch::id);
  if (stretch == stretches_.rend()) return {};
  const LineNumber first = std::min(stretch->lines.first + place.offset, stretch->lines.end);
  LineNumber end = std::min(stretch->lines.end, stored_before_);
  const std::span<const LineRange> losses = lost_.runs();
  if (const auto loss = std::ranges::upper_bound(losses, first, {}, &LineRange::end); loss != losses.end()) {
    end = std::min(end, std::max(first, loss->first));
  }
  return {end - std::min(first, end), end == stretch->lines.end};
}

void SharedLines::save() {
  if (const std::scoped_lock lock(mutex_); is_saved_) return;
  const std::scoped_lock saving(saving_);
  std::unique_lock lock(mutex_);
  const std::string text = encode();
  is_saved_ = true;
  lock.unlock();
  const bool succeeded = try_to([&] { write_checked(storage_, shared_lines_name, text); });
  // A record that is out of date could vouch for lines that it knows nothing of.
  if (!succeeded) try_to([&] { storage_.remove(shared_lines_name); });
  lock.lock();
  is_saved_ = is_saved_ && succeeded;
}

// The stretch that still grows is saved without an end, so that a write need not save anything.
std::string SharedLines::encode() const {
  std::string text;
  for (const Stretch& stretch : stretches_) {
    const bool is_open = open_for_replicas_ > 0 && &stretch == &stretches_.back();
    text += fmt::format("shared {} {} {}\n", stretch.lines.first, is_open ? open_end : stretch.lines.end,
                        stretch.id);
  }
  for (const auto& [first, end] : lost_.runs()) text += fmt::format("lost {} {}\n", first, end);
  return text;
}

void SharedLines::decode(std::string_view text) {
  while (!text.empty()) {
    std::string_view row = take_until(text, '\n');
    const std::string_view kind = take_until(row, ' ');
    const LineNumber first = take_number(row);
    const LineNumber end = take_number(row);
    const LineRange lines{first, std::min(end, recovered_tail_)};
    if (end > recovered_tail_) is_saved_ = false;
    if (lines.first > lines.end) continue;
    if (kind == "lost") {
      lost_.add(lines);
    } else {
      stretches_.push_back({take_number(row), lines});
    }
  }
}

}  // namespace spillway
