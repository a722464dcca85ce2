#include "spool/dead_letters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillway {
namespace {

constexpr std::string_view suffix = ".jsonl";

// A file is the unit of eviction and of replay.
std::uint64_t file_bytes(std::uint64_t max_bytes) {
  return std::min<std::uint64_t>(max_bytes / 8, 1_MiB);
}

}  // namespace

DeadLetters::DeadLetters(std::unique_ptr<Storage> storage) : storage_(std::move(storage)) {
  for (const auto& [name, bytes] : storage_->list()) {
    const auto number = to_integer<std::uint64_t>(std::string_view(name).substr(0, name.find('.')));
    if (!number || !name.ends_with(suffix)) continue;
    files_.push_back({name, bytes, static_cast<std::uint64_t>(std::ranges::count(read(name), '\n'))});
    bytes_ += bytes;
    counts_.lines += files_.back().lines;
    next_number_ = std::max(next_number_, *number + 1);
  }
}

void DeadLetters::add(std::span<const DeadLetter> letters, WallTime now, std::uint64_t max_bytes) {
  const std::scoped_lock lock(files_mutex_);
  const std::string time = iso8601(now);
  std::string text;
  std::uint64_t lines = 0;
  for (const DeadLetter& letter : letters) {
    const std::string json = to_text(
        {{"time", time}, {"reason", letter.reason}, {"detail", letter.detail}, {"line", letter.line}});
    if (json.size() >= max_bytes) {
      count_evicted(1);
      continue;
    }
    if (lines > 0 && text.size() + json.size() >= file_bytes(max_bytes)) {
      append(std::exchange(text, {}), std::exchange(lines, 0), max_bytes);
    }
    text.append(json).push_back('\n');
    ++lines;
  }
  if (lines > 0) append(text, lines, max_bytes);
}

void DeadLetters::append(std::string_view text, std::uint64_t lines, std::uint64_t max_bytes) {
  while (!files_.empty() && bytes_ + text.size() > max_bytes) forget(files_.begin(), true);

  const bool fits = std::exchange(newest_is_open_, false) && !files_.empty() &&
                    files_.back().bytes + text.size() <= file_bytes(max_bytes);
  Stored stored = fits ? files_.back() : Stored{fmt::format("{:010}{}", next_number_, suffix)};
  const auto file = storage_->open(stored.name, Storage::Access::write);
  try {
    file->write(stored.bytes, text);
    file->sync();
    if (!fits) storage_->sync();
  } catch (const std::system_error&) {
    file->truncate(stored.bytes);
    throw;
  }

  if (!fits) {
    files_.push_back(std::move(stored));
    ++next_number_;
  }
  newest_is_open_ = true;
  files_.back().bytes += text.size();
  files_.back().lines += lines;
  bytes_ += text.size();
  const std::scoped_lock lock(counts_mutex_);
  counts_.lines += lines;
}

void DeadLetters::forget(const std::deque<Stored>::iterator& file, bool evicted) {
  storage_->remove(file->name);
  bytes_ -= file->bytes;
  const std::scoped_lock lock(counts_mutex_);
  counts_.lines -= file->lines;
  counts_.evicted += evicted ? file->lines : 0;
  files_.erase(file);
}

void DeadLetters::count_evicted(std::uint64_t lines) {
  const std::scoped_lock lock(counts_mutex_);
  counts_.evicted += lines;
}

DeadLetters::Counts DeadLetters::counts() const {
  const std::scoped_lock lock(counts_mutex_);
  return counts_;
}

std::vector<std::string> DeadLetters::close_files() {
  const std::scoped_lock lock(files_mutex_);
  newest_is_open_ = false;
  std::vector<std::string> names(files_.size());
  std::ranges::transform(files_, names.begin(), &Stored::name);
  return names;
}

std::string DeadLetters::read(const std::string& file) const {
  return read_whole(*storage_, file);
}

void DeadLetters::remove(const std::string& file) {
  const std::scoped_lock lock(files_mutex_);
  const auto stored = std::ranges::find(files_, file, &Stored::name);
  if (stored != files_.end()) forget(stored, false);
}

std::vector<std::optional<std::string>> DeadLetters::lines_in(std::string_view text) {
  std::vector<std::optional<std::string>> lines;
  while (!text.empty()) {
    const std::string_view row = take_until(text, '\n');
    const ParsedJson letter = parse_leniently(row);
    // A crash may tear the last letter, whose line was then never committed and is still in the spool.
    const bool torn = letter.is_discarded() && row.end() == text.end();
    if (trim(row).empty() || torn) continue;
    const std::string_view line = string_member(letter, "line");
    lines.push_back(line.empty() ? std::nullopt : std::optional<std::string>(line));
  }
  return lines;
}

}  // namespace spillway
