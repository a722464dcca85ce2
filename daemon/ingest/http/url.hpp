#pragma once

#include <string>
#include <string_view>
#include <vector>

// Hand-written clients escape nothing, and InfluxDB takes their requests, so a strict URL parser will not do.
// Here every byte stands for itself, except in an escape that is well formed.
namespace spillway {

// A query string or a form.
class Parameters {
 public:
  explicit Parameters(std::string_view encoded);

  // The first value of that name, or empty text.
  std::string_view operator[](std::string_view name) const;

 private:
  std::vector<std::pair<std::string, std::string>> values_;
};

// The target of a request: "/write?db=x", or "http://host/write?db=x" as it is sent to a proxy.
struct RequestUrl {
  explicit RequestUrl(std::string_view target);

  std::string path;  // Decoded.
  std::string_view query;
};

}  // namespace spillway
