#include "spool/letter_writer.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace spillway {
namespace {

// Up to here, the letters of a kind stay as text that a person can edit.
constexpr std::uint64_t plain_letter_bytes = 8_MiB;

std::uint64_t sum_of(std::uint64_t LetterFile::* size, std::span<const LetterFile> files,
                     std::optional<DeadLetter::Kind> kind) {
  std::uint64_t sum = 0;
  for (const LetterFile& file : files) sum += !kind || file.kind == kind ? file.*size : 0;
  return sum;
}

}  // namespace

LetterFile* LetterIndex::find(std::string_view name) {
  const auto found = std::ranges::find(files, name, &LetterFile::name);
  return found == files.end() ? nullptr : &*found;
}

std::uint64_t LetterIndex::bytes(std::optional<DeadLetter::Kind> kind) const {
  return sum_of(&LetterFile::bytes, files, kind);
}

std::uint64_t LetterIndex::letters(std::optional<DeadLetter::Kind> kind) const {
  return sum_of(&LetterFile::letters, files, kind);
}

LetterWriter::LetterWriter(Storage& storage, LetterIndex index, std::uint64_t max_bytes)
    : storage_(storage),
      max_bytes_(max_bytes),
      file_bytes_(std::min<std::uint64_t>(max_bytes / 8, 1_MiB)),
      index_(std::move(index)) {}

LetterWriter::~LetterWriter() {
  for (const std::string& name : created_) try_to([&] { storage_.remove(name); });
  for (const LetterFile& before : appended_to_) {
    try_to([&] {
      if (const auto file = storage_.open(before.name, Storage::Access::update)) file->truncate(before.bytes);
    });
  }
}

void LetterWriter::write(std::span<const DeadLetter> letters, DeadLetter::Kind kind, WallTime now) {
  LetterEncoder encoder(now);
  Rows rows{kind};
  for (const DeadLetter& letter : letters) {
    if (letter.kind != kind) continue;
    const std::string_view row = encoder.encode(letter);
    if (row.size() > max_bytes_) continue;
    if (rows.count > 0 && rows.text.size() + row.size() > file_bytes_) {
      if (!store(rows, true)) return;
      rows.text.clear();
      rows.count = 0;
    }
    rows.text += row;
    ++rows.count;
  }
  if (rows.count > 0) store(rows, false);
}

// False if there is no room for them.
bool LetterWriter::store(const Rows& rows, bool is_whole_file) {
  if (rows.kind != DeadLetter::Kind::refused && index_.bytes() + rows.text.size() > max_bytes_) return false;

  if (const auto open = index_.open_files.find(rows.kind); open != index_.open_files.end()) {
    LetterFile& file = *index_.find(open->second);
    if (!is_whole_file && file.bytes + rows.text.size() <= file_bytes_) {
      append(file, rows);
      return true;
    }
    if (wants_compression(rows.kind)) closed_.push_back(file.name);
    index_.open_files.erase(open);
  }

  LetterFile file = LetterFile::plain(index_.next_number++, rows.kind);
  file.letters = rows.count;
  if (is_whole_file && wants_compression(rows.kind)) file = file.as_compressed();
  created_.push_back(file.name);
  file.bytes = write_letters(storage_, file, rows.text);
  if (!is_whole_file) index_.open_files[rows.kind] = file.name;
  index_.files.push_back(std::move(file));
  return true;
}

void LetterWriter::append(LetterFile& file, const Rows& rows) {
  const auto opened = storage_.open(file.name, Storage::Access::write);
  appended_to_.push_back(file);
  opened->write(file.bytes, rows.text);
  opened->sync();
  file.bytes += rows.text.size();
  file.letters += rows.count;
}

bool LetterWriter::wants_compression(DeadLetter::Kind kind) const {
  return std::min(index_.bytes(kind), max_bytes_) > plain_letter_bytes;
}

LetterIndex LetterWriter::finish() {
  if (!created_.empty()) storage_.sync();
  created_.clear();
  appended_to_.clear();
  for (const std::string& name : closed_) try_to([&] { compress(*index_.find(name)); });
  return std::move(index_);
}

// A crash in the middle repeats the file's letters, at worst.
void LetterWriter::compress(LetterFile& file) {
  LetterFile compressed = file.as_compressed();
  compressed.bytes = write_letters(storage_, compressed, read_letters(storage_, file));
  const bool replaced = try_to([&] {
    storage_.sync();
    storage_.remove(file.name);
  });
  if (!replaced) return storage_.remove(compressed.name);
  file = std::move(compressed);
}

}  // namespace spillway
