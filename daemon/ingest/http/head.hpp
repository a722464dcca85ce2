#pragma once

#include <cstdint>
#include <optional>

#include "ingest/http/reply.hpp"

namespace spillway {

struct RequestHead {
  std::string method;
  std::string target;
  std::string authorization;
  std::string content_encoding;
  std::string user_agent;
  std::optional<std::uint64_t> content_length;
  bool is_chunked = false;
  bool has_origin = false;
  bool expects_continue = false;
  bool keep_alive = true;

  bool delimits_body() const { return is_chunked || content_length; }
};

// Reads the head of a request a line at a time, and takes whatever InfluxDB's own server takes. Beast's
// parser refuses much of that, such as lines that end in LF alone.
class HeadReader {
 public:
  // A line comes without its ending, and an empty one ends the head. Returns the refusal, if one is due.
  std::optional<Reply> read(std::string_view line);

  bool is_done() const { return is_done_; }
  const RequestHead& head() const { return head_; }
  void forbid_keep_alive() { head_.keep_alive = false; }
  std::size_t memory() const;

 private:
  std::optional<Reply> read_request_line(std::string_view line);
  std::optional<Reply> read_field(std::string_view field);
  std::optional<Reply> read_length(std::string_view value);
  void finish();

  RequestHead head_;
  std::string field_;  // The latest, which the next line may continue.
  bool is_http_1_0_ = false;
  bool is_done_ = false;
};

}  // namespace spillway
