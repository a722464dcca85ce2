#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace spillway::test {

using Pointer = nlohmann::json::json_pointer;

Json::Json(std::string_view text) : value_(std::make_shared<nlohmann::json>(nlohmann::json::parse(text))) {}

Json Json::operator[](const std::string& path) const {
  return {*this, value_->at(Pointer("/" + path))};
}

bool Json::has(const std::string& path) const {
  return value_->contains(Pointer("/" + path));
}

std::int64_t Json::number() const {
  return value_->get<std::int64_t>();
}

std::string Json::text() const {
  return value_->get<std::string>();
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  for (const auto& item : *value_) items.push_back({*this, item});
  return items;
}

std::string Json::dump() const {
  return value_->dump();
}

}  // namespace spillway::test
