#pragma once

#include <memory>
#include <optional>

#include "base/byte_buffer.hpp"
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

// Reads one HTTP request from bytes as they come, and inflates its body.
class RequestParser {
 public:
  enum class Event { needs_more, head, complete, failed };

  // The body goes to `body`.
  RequestParser(std::size_t max_body_bytes, ByteBuffer& body);
  ~RequestParser();

  // Consumes bytes up to the next event. With `needs_more`, what is left must be given again with the next.
  Event parse(std::string_view& bytes);

  const RequestHead& head() const;
  bool is_complete() const;
  bool keep_alive() const;
  // After `failed`.
  const Reply& failure() const;
  // Besides the body.
  std::size_t memory() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace spillway
