#pragma once

#include <memory>
#include <optional>

#include "ingest/http/reply.hpp"

namespace spillway {

struct RequestHead {
  std::string method;
  std::string target;
  std::string authorization;
  std::string content_encoding;
  bool has_origin = false;
  bool expects_continue = false;
};

// Reads one HTTP request from bytes as they come, and hands out its body in pieces, inflated.
class RequestParser {
 public:
  enum class Event { needs_more, head, body, complete, failed };

  explicit RequestParser(std::size_t max_body_bytes);
  ~RequestParser();

  // Consumes bytes up to the next event. What is left must be given again.
  Event parse(std::string_view& bytes);

  const RequestHead& head() const;
  // After `body`: at most 64 KiB, valid until the next call and for as long as the bytes are.
  std::string_view body() const;
  bool is_complete() const;
  bool keep_alive() const;
  // After `failed`.
  const Reply& failure() const;
  std::size_t memory() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace spillway
