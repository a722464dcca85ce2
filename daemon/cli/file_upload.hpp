#pragma once

#include <csignal>
#include <map>

#include "cli/piece_cutter.hpp"
#include "cli/progress_bar.hpp"
#include "cli/remote.hpp"
#include "cli/text_file.hpp"

namespace spillway::cli {

// What the daemon has counted.
struct SendTotals {
  std::map<std::string, std::uint64_t> routed;  // By the database that the lines were sent to.
  std::uint64_t repaired = 0;
  SkipCounts skipped{};

  std::uint64_t all_routed() const;
};

// What the files of one command share.
struct SendRun {
  AdminConfig admin;
  LineRules rules;
  std::string database;
  const volatile std::sig_atomic_t& is_interrupted;
  Instant began = Clock::now();
  SendTotals totals;
};

// Sends one file to the daemon, a piece at a time.
class FileUpload final : private PieceCutter::Receiver {
 public:
  FileUpload(SendRun& run, const std::string& path) : run_(run), file_(path) {}

  // If it throws, the message ends by saying how far the daemon has taken the file.
  void send();

 private:
  void read_all();
  std::optional<std::string_view> read_block(PieceCutter& cutter);
  void take(const Piece& piece, std::uint64_t lines_before) override;
  void report(const BadLine& line) override;
  void note_other_database(const Piece& piece);
  // Returns how many bytes the daemon took.
  std::size_t offer(const Piece& piece, std::string_view text);
  void show_progress();
  void check_interruption() const;
  std::string how_far() const;

  SendRun& run_;
  TextFile file_;
  ProgressBar bar_;
  std::uint64_t lines_taken_ = 0;
  bool has_noted_other_database_ = false;
  std::string obstacle_;  // While it waits.
};

}  // namespace spillway::cli
