#include "spool/dead_letters.hpp"

#include <algorithm>
#include <array>

namespace spillway {
namespace {

using Kind = DeadLetter::Kind;

constexpr std::array eviction_order{Kind::unsure, Kind::invalid, Kind::refused};

std::string_view why_evicted(Kind kind) {
  if (kind == Kind::unsure) return "unsure letters were evicted at dead_letter_bytes";
  if (kind == Kind::invalid) return "invalid letters were evicted at dead_letter_bytes";
  return "evicted at dead_letter_bytes; replay them sooner, or raise it";
}

}  // namespace

DeadLetters::DeadLetters(std::unique_ptr<Storage> storage, OnLoss on_loss)
    : storage_(std::move(storage)), on_loss_(std::move(on_loss)) {
  list_files();
}

void DeadLetters::add(std::span<const DeadLetter> letters, WallTime now, std::uint64_t max_bytes) {
  const std::scoped_lock lock(files_mutex_);
  if (!open_files_are_intact()) {
    index_.open_files.clear();
    list_files();
  }

  std::map<Kind, std::uint64_t> due;  // What each kind would hold if nothing were evicted.
  LetterWriter writer(*storage_, index_, max_bytes);
  // The most valued kind first, since the others get only the room that it leaves.
  for (const Kind kind : {Kind::refused, Kind::invalid, Kind::unsure}) {
    due[kind] = index_.letters(kind) + std::ranges::count(letters, kind, &DeadLetter::kind);
    writer.write(letters, kind, now);
  }
  index_ = writer.finish();

  if (std::ranges::contains(letters, Kind::refused, &DeadLetter::kind)) {
    try_to([&] { evict_beyond(max_bytes); });
  }
  for (const auto& [kind, count] : due) count_evicted(count - index_.letters(kind), why_evicted(kind));
  recount();
}

// With none open, there is no cheaper way to tell than to list them all.
bool DeadLetters::open_files_are_intact() {
  return !index_.open_files.empty() && std::ranges::all_of(index_.open_files, [&](const auto& open) {
    return ends_as_written(*storage_, *index_.find(open.second));
  });
}

void DeadLetters::list_files() {
  const std::uint64_t before = index_.letters();
  index_.files = list_letter_files(*storage_, index_.files);
  if (!index_.files.empty()) {
    index_.next_number = std::max(index_.next_number, index_.files.back().number + 1);
  }
  recount();
  const std::uint64_t after = index_.letters();
  if (after < before && on_loss_) on_loss_(before - after, "someone removed them from the state directory");
}

void DeadLetters::evict_beyond(std::uint64_t max_bytes) {
  for (const Kind kind : eviction_order) {
    while (index_.bytes() > max_bytes) {
      const auto oldest = std::ranges::find(index_.files, kind, &LetterFile::kind);
      if (oldest == index_.files.end()) break;
      remove(std::string(oldest->name));
    }
  }
}

void DeadLetters::remove(const std::string& name) {
  storage_->remove(name);
  std::erase_if(index_.open_files, [&](const auto& open) { return open.second == name; });
  std::erase_if(index_.files, [&](const LetterFile& file) { return file.name == name; });
}

void DeadLetters::recount() {
  const std::scoped_lock lock(counts_mutex_);
  counts_.lines = index_.letters(Kind::refused);
  counts_.unsure = index_.letters(Kind::unsure);
  counts_.invalid = index_.letters(Kind::invalid);
}

void DeadLetters::count_evicted(std::uint64_t letters, std::string_view why) {
  if (letters == 0) return;
  if (on_loss_) on_loss_(letters, why);
  const std::scoped_lock lock(counts_mutex_);
  counts_.evicted += letters;
}

DeadLetters::Counts DeadLetters::counts() const {
  const std::scoped_lock lock(counts_mutex_);
  return counts_;
}

std::vector<std::string> DeadLetters::close_files() {
  const std::scoped_lock lock(files_mutex_);
  index_.open_files.clear();
  list_files();
  std::vector<std::string> names(index_.files.size());
  std::ranges::transform(index_.files, names.begin(), &LetterFile::name);
  return names;
}

std::string DeadLetters::read(const std::string& file) const {
  return read_letters(*storage_, LetterFile::from_name(file).value());
}

void DeadLetters::keep_only(const std::string& file, std::string_view rows) {
  const std::scoped_lock lock(files_mutex_);
  const LetterFile* const stored = index_.find(file);
  if (stored == nullptr) return;  // It has been evicted meanwhile.
  if (rows.empty()) {
    remove(file);
    return recount();
  }

  LetterFile rest = stored->compressed ? LetterFile::plain(stored->number, stored->kind) : *stored;
  rest.letters = std::ranges::count(rows, '\n');
  // Invalid letters are left for a person to mend. Others must not grow, or they would push out more.
  if (stored->compressed && stored->kind != Kind::invalid) rest = rest.as_compressed();
  rest.bytes = write_letters(*storage_, rest, rows);
  storage_->sync();
  if (rest.name != file) storage_->remove(file);
  *index_.find(file) = std::move(rest);
  recount();
}

}  // namespace spillway
