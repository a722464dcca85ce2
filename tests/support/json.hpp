#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::test {

/// A read-only JSON value that spares its users the compile time of the whole library.
/// Asking for something that is missing, or of another type, throws.
class Json {
 public:
  explicit Json(std::string_view text);

  /// `path` is keys and indices joined by slashes: "listeners/0/lines_received".
  Json operator[](const std::string& path) const;
  bool has(const std::string& path) const;

  std::int64_t number() const;
  std::string text() const;
  /// The elements of an array, the values of an object, or any other value by itself.
  std::vector<Json> items() const;
  /// Compact JSON text, such as `null`, `true` or `[1,"a"]`.
  std::string dump() const;

 private:
  Json(const Json& parent, const nlohmann::json& child) : value_(parent.value_, &child) {}

  std::shared_ptr<const nlohmann::json> value_;
};

}  // namespace spillway::test
