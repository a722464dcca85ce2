#pragma once

#include "ingest/send/piece.hpp"
#include "protocol/line_reader.hpp"

namespace spillway::cli {

// Cuts the text of one file into pieces for the daemon, and follows the comments of an InfluxDB export.
// Only a parser knows where a line ends and what is a comment, since a string may hold newlines. So it reads
// the lines as the daemon will, and finds the bad ones on the way.
class PieceCutter final : private LineSink {
 public:
  class Receiver {
   public:
    virtual ~Receiver() = default;
    // The piece starts with the line after `lines_before`, and lasts only for the call.
    virtual void take(const Piece& piece, std::uint64_t lines_before) = 0;
    virtual void report(const BadLine& line) = 0;
  };

  // `database` is for the lines that no "# CONTEXT-DATABASE:" precedes.
  PieceCutter(Receiver& receiver, LineRules rules, std::string database);

  void feed(std::string_view text);
  // Hands over the lines that are complete, without waiting for more.
  void flush();
  // The end of the text ends a line.
  void finish();

  TimeScale::Suspects take_suspects() { return checker_.take_suspects(); }

 private:
  // A place between two physical lines.
  struct Position {
    std::uint64_t lines = 0;  // In the file.
    std::size_t bytes = 0;    // In text_.
  };

  void take(const Line& /*line*/) override { has_lines_ = true; }
  bool takes_runs() const override { return true; }
  void take_run(const LineRun& /*run*/) override { has_lines_ = true; }
  void skip(const BadLine& line) override;
  void note_comment(std::string_view text) override;

  std::size_t end_of_line(std::uint64_t number);
  void cut_after(std::uint64_t number);

  Receiver& receiver_;
  Stamper stamper_;
  LineChecker checker_;
  LineReader reader_{checker_, *this};
  Piece piece_;
  bool is_in_ddl_ = false;

  std::string text_;
  Position start_;          // Of the next piece.
  Position cursor_;         // How far newlines have been counted.
  std::size_t fed_ = 0;     // The reader has had this much, which is whole physical lines.
  bool has_lines_ = false;  // The next piece has more than comments.
};

}  // namespace spillway::cli
