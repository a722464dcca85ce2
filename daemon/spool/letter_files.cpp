#include "spool/letter_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/gzip.hpp"
#include "base/units.hpp"

namespace spillway {
namespace {

// Far more than spillway puts in a file, even with its longest line.
constexpr std::size_t max_inflated_bytes = 256_MiB;

// Nothing if it cannot be inflated.
std::optional<std::string> text_of(Storage& storage, const LetterFile& file) {
  std::string stored = read_whole(storage, file.name);
  if (!file.compressed) return stored;
  std::string_view input = stored;
  ByteBuffer text;
  Gunzip gunzip;
  if (!gunzip.inflate(input, text, max_inflated_bytes) || !input.empty() || !gunzip.complete()) {
    return std::nullopt;
  }
  return std::string(text.view());
}

}  // namespace

std::string read_letters(Storage& storage, const LetterFile& file) {
  if (std::optional<std::string> text = text_of(storage, file)) return std::move(*text);
  throw std::runtime_error(fmt::format("{} is damaged; unpack what you can of it, or remove it", file.name));
}

std::uint64_t write_letters(Storage& storage, const LetterFile& file, std::string_view text) {
  ByteBuffer packed;
  if (file.compressed) gzip(text, packed);
  const std::string_view bytes = file.compressed ? packed.view() : text;
  Draft draft(storage, "letters.tmp");
  draft.append(bytes);
  draft.publish_as(file.name);
  return bytes.size();
}

bool ends_as_written(Storage& storage, const LetterFile& file) {
  const auto opened = storage.open(file.name, Storage::Access::read);
  std::array<char, 2> end{};
  return opened && opened->read(file.bytes - 1, end) == 1 && end[0] == '\n';
}

std::vector<LetterFile> list_letter_files(Storage& storage, const std::vector<LetterFile>& known) {
  std::vector<LetterFile> files;
  for (const auto& [name, bytes] : storage.list()) {
    std::optional<LetterFile> file = LetterFile::from_name(name);
    if (!file) continue;
    file->bytes = bytes;
    const auto same = std::ranges::lower_bound(known, file->number, {}, &LetterFile::number);
    if (same != known.end() && same->name == name && same->bytes == bytes) {
      file->letters = same->letters;
    } else if (file->letters == 0) {
      // A damaged file counts as empty, and a replay says what is wrong with it.
      file->letters = std::ranges::count(text_of(storage, *file).value_or(""), '\n');
    }
    files.push_back(std::move(*file));
  }
  std::ranges::sort(files, {}, &LetterFile::number);
  return files;
}

}  // namespace spillway
