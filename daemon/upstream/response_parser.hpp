#pragma once

#include <memory>

#include "upstream/interpret.hpp"

namespace spillway {

// Reads one HTTP response from bytes as they come.
class ResponseParser {
 public:
  enum class Result { needs_more, complete, malformed };

  // A longer body is cut short. With a limit of 0 there is no body, as in the answer to a CONNECT.
  explicit ResponseParser(std::size_t max_body_bytes);
  ~ResponseParser();

  Result feed(std::string_view bytes);
  // The server has closed the connection, which may be how it ends a body.
  Result finish();

  // After `complete`.
  Response take_response();
  bool connection_is_reusable() const;

 private:
  class Parser;
  std::size_t max_body_bytes_;
  std::unique_ptr<Parser> parser_;
  std::string unparsed_;
};

}  // namespace spillway
