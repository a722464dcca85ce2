#pragma once

#include <fmt/core.h>

#include <atomic>
#include <map>

#include "protocol/clean_lines.hpp"
#include "spool/batch.hpp"
#include "spool/segment_log.hpp"

namespace spillway::test {

// Lets a test keep a storage while the logs that use it come and go, and limit their open files.
class BorrowedStorage final : public Storage {
 public:
  explicit BorrowedStorage(Storage& real) : real_(real) {}

  std::vector<Entry> list() override { return real_.list(); }
  std::unique_ptr<File> open(const std::string& name, Access access) override {
    if (open_files >= max_open_files) throw std::system_error(EMFILE, std::generic_category());
    auto file = real_.open(name, access);
    return file ? std::make_unique<CountedFile>(std::move(file), open_files) : nullptr;
  }
  void rename(const std::string& from, const std::string& to) override { real_.rename(from, to); }
  void remove(const std::string& name) override { real_.remove(name); }
  void sync() override { real_.sync(); }
  Space space() override { return real_.space(); }

  std::atomic<int> open_files = 0;
  std::atomic<int> max_open_files = 1024;

 private:
  class CountedFile final : public File {
   public:
    CountedFile(std::unique_ptr<File> real, std::atomic<int>& count) : real_(std::move(real)), count_(count) {
      ++count_;
    }
    ~CountedFile() override { --count_; }

    std::size_t read(std::uint64_t offset, std::span<char> into) override {
      return real_->read(offset, into);
    }
    void write(std::uint64_t offset, std::string_view bytes) override { real_->write(offset, bytes); }
    void truncate(std::uint64_t size) override { real_->truncate(size); }
    void sync() override { real_->sync(); }

   private:
    std::unique_ptr<File> real_;
    std::atomic<int>& count_;
  };

  Storage& real_;
};

inline std::unique_ptr<Storage> borrow(Storage& storage) {
  return std::make_unique<BorrowedStorage>(storage);
}

inline void overwrite(Storage& storage, const std::string& name, std::string_view bytes) {
  storage.remove(name);
  storage.open(name, Storage::Access::write)->write(0, bytes);
}

// Each line says which number it should have.
inline std::string line_numbered(LineNumber number) {
  return fmt::format("m v={:04}i 1\n", number);
}
inline const std::size_t line_bytes = line_numbered(0).size();

inline std::string lines_numbered(LineNumber first, LineNumber end) {
  std::string text;
  for (; first < end; ++first) text += line_numbered(first);
  return text;
}

// Appends one record of the lines that come next.
inline void append(SegmentLog& log, std::uint64_t lines, std::uint64_t segment_bytes = 1_MiB) {
  RecordBuffer records;
  const LineNumber tail = log.extent().position.tail;
  for (LineNumber line = tail; line < tail + lines; ++line) records.add_line(line_numbered(line));
  log.write(records, WallTime(), segment_bytes);
  log.publish();
}

inline void pack_all(SegmentLog& log) {
  while (log.pack_one(0)) {
  }
}

inline LogCursor cursor_of(const SegmentLog& log) {
  return {log.storage(), [&log](LineNumber line) { return log.segment_from(line); }};
}

// Every line that can be read from the committed position on.
inline std::map<LineNumber, std::string> waiting_lines(const SegmentLog& log) {
  std::map<LineNumber, std::string> lines;
  LogCursor cursor = cursor_of(log);
  const auto [committed, tail] = log.extent().position;
  for (BatchText batch{.end = committed}; batch.end < tail;) {
    read_batch(cursor, batch.end, tail, {.max_lines = 7, .max_bytes = 1_MiB}, batch);
    LineNumber number = batch.first;
    for (const std::string_view line : split_lines(batch.text.view())) lines[number++] = line;
  }
  return lines;
}

inline std::string waiting_text(const SegmentLog& log) {
  std::string text;
  for (const auto& [number, line] : waiting_lines(log)) text += line;
  return text;
}

}  // namespace spillway::test
