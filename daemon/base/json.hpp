#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace spillway {

// What spillway writes keeps its members in order.
using Json = nlohmann::ordered_json;
// What it reads does not: the ordered kind copies as it grows, and deep nesting would overflow the stack.
using ParsedJson = nlohmann::json;

// Users' text need not be UTF-8, and must not make the output fail.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// What is not JSON becomes a value that has no members.
inline ParsedJson parse_leniently(std::string_view text) {
  return ParsedJson::parse(text, nullptr, false);
}

// Empty if there is no such member, or it is not a string.
inline std::string_view string_member(const ParsedJson& object, const char* key) {
  const auto member = object.find(key);
  if (member == object.end() || !member->is_string()) return {};
  return member->get_ref<const std::string&>();
}

}  // namespace spillway
