#include "config/expand.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace spillway {
namespace {

constexpr std::size_t none = std::string_view::npos;

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return std::data(system.nodename);
}

std::string look_up(std::string_view reference) {
  const std::size_t split = reference.find(":-");
  const std::string name(reference.substr(0, split));
  const auto is_name_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_name_character) || reference.find("${") != none) {
    throw std::runtime_error("a variable is written ${NAME} or ${NAME:-default}; write $${ for a plain ${");
  }
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing here sets one.
  // Shells set it without exporting it, and service managers do not set it at all.
  if (value == nullptr && name == "HOSTNAME") return host_name();
  if (split != none && (value == nullptr || *value == '\0')) return std::string(reference.substr(split + 2));
  if (value == nullptr) {
    throw std::runtime_error(
        fmt::format("the variable {0} is not set; set it, or write ${{{0}:-default}}", name));
  }
  return value;
}

}  // namespace

std::string expand_variables(std::string_view text) {
  std::string result;
  for (std::size_t open = text.find("${"); open != none; open = text.find("${")) {
    const std::string_view before = text.substr(0, open);
    text.remove_prefix(open + 2);
    result += before;
    if (before.ends_with('$')) {
      result += '{';
      continue;
    }
    const std::size_t close = text.find('}');
    if (close == none) throw std::runtime_error("a ${ has no closing }; write $${ for a plain ${");
    result += look_up(text.substr(0, close));
    text.remove_prefix(close + 1);
  }
  return result += text;
}

}  // namespace spillway
