#pragma once

#include "base/gzip.hpp"
#include "ingest/http/head.hpp"

namespace spillway {

// Reads one HTTP request from bytes as they come, and hands out its body in pieces, inflated.
class RequestParser {
 public:
  enum class Event { needs_more, head, body, complete, failed };

  explicit RequestParser(std::size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {}

  // Consumes bytes up to the next event. What is left must be given again.
  Event parse(std::string_view& bytes);

  const RequestHead& head() const { return head_reader_.head(); }
  // After `body`: at most 64 KiB, valid until the next call and for as long as the bytes are.
  std::string_view body() const { return piece_; }
  bool is_complete() const { return expected_ == Part::nothing; }
  // After `failed`.
  const Reply& failure() const { return failure_; }
  std::size_t memory() const;

 private:
  enum class Part { head, content, chunk_end, chunk_size, trailer, nothing };

  // These return nothing if there is no event yet.
  std::optional<Event> read_line(std::string_view& bytes);
  std::optional<Event> read_head(std::string_view line);
  std::optional<Event> read_chunk_size(std::string_view line);

  Event start_body();
  // False if the body would then be too large.
  bool expect_content(std::uint64_t bytes);
  Event read_content(std::string_view& bytes);
  Event inflate(std::string_view& bytes);
  Event fail(Reply reply);
  Event fail_as_too_large();

  const std::size_t max_body_bytes_;
  Part expected_ = Part::head;
  HeadReader head_reader_;
  std::size_t line_bytes_ = 0;      // Read since the start, or since the latest content.
  std::uint64_t body_bytes_ = 0;    // Announced so far.
  std::uint64_t content_left_ = 0;  // Of the body or the chunk.
  std::string_view piece_;
  Reply failure_;

  std::optional<Gunzip> gunzip_;
  ByteBuffer inflated_;
  std::size_t inflated_bytes_ = 0;
};

}  // namespace spillway
