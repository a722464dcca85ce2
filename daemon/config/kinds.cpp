#include "config/kinds.hpp"

#include <grp.h>
#include <yaml-cpp/yaml.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <numeric>

#include "base/text.hpp"
#include "base/units.hpp"

namespace spillway {
namespace {

constexpr auto byte_units = std::to_array<Named<std::uint64_t>>({
    {"TiB", 1024_GiB},
    {"GiB", 1_GiB},
    {"MiB", 1_MiB},
    {"KiB", 1_KiB},
    {"", 1},
    {"B", 1},
    {"kB", 1'000},
    {"KB", 1'000},
    {"MB", 1'000'000},
    {"GB", 1'000'000'000},
    {"TB", 1'000'000'000'000},
});

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (c == to[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

}  // namespace

void reject_value(std::string_view text, std::string_view expected) {
  throw std::runtime_error(fmt::format("must be {}, not \"{}\"", expected, shorten(text, 64)));
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& known) {
  const std::string typed = boost::to_lower_copy(std::string(shorten(word, 64)));
  const auto distance = [&](const std::string& candidate) {
    const std::size_t edits = edit_distance(typed, shorten(candidate, 64));
    const bool lacks_unit = candidate.starts_with(typed + '_');
    return lacks_unit ? std::min<std::size_t>(edits, 2) : edits;
  };
  const auto closest = std::ranges::min_element(known, {}, distance);
  if (closest == known.end() || distance(*closest) > std::max<std::size_t>(2, typed.size() / 3)) return {};
  return fmt::format("; did you mean {}?", *closest);
}

Kind<std::string> text() {
  return {[](const std::string& value) {
            if (has_control(value) || !is_utf8(value)) throw std::runtime_error("must be one line of UTF-8");
            return value;
          },
          std::identity()};
}

Kind<std::string> name_among(std::vector<std::string> names, std::string_view what) {
  return {[names = std::move(names), what](const std::string& name) {
            if (std::ranges::contains(names, name)) return name;
            throw std::runtime_error(
                fmt::format("there is no {} named \"{}\"{}", what, name, did_you_mean(name, names)));
          },
          std::identity()};
}

Kind<bool> boolean() {
  return {[](const std::string& word) {
            bool value = false;
            if (!YAML::convert<bool>::decode(YAML::Node(word), value)) reject_value(word, "true or false");
            return value;
          },
          [](bool value) { return value ? "true" : "false"; }};
}

Kind<std::uint64_t> number(std::uint64_t min, std::uint64_t max) {
  return {[=](const std::string& digits) {
            const auto value = to_integer<std::uint64_t>(digits);
            if (value && *value >= min && *value <= max) return *value;
            reject_value(digits, fmt::format("a whole number from {} to {}", min, max));
          },
          [](std::uint64_t value) { return std::to_string(value); }};
}

Kind<std::uint64_t> bytes(std::uint64_t min, std::uint64_t max) {
  return {[=](const std::string& size) {
            const char* const end = size.data() + size.size();
            double count = -1;
            const char* rest = std::from_chars(size.data(), end, count, std::chars_format::fixed).ptr;
            const auto unit = value_named(byte_units, trim({rest, end}));
            count *= static_cast<double>(unit.value_or(0));
            if (unit && count >= static_cast<double>(min) && count <= static_cast<double>(max)) {
              return static_cast<std::uint64_t>(count);
            }
            reject_value(size, fmt::format("a size from {} to {}, in B, KiB, MiB, GiB, kB, MB or GB",
                                           print_bytes(min), print_bytes(max)));
          },
          print_bytes};
}

std::string print_bytes(std::uint64_t count) {
  if (count == 0) return "0";
  const auto* unit = std::ranges::find_if(byte_units, [&](const auto& u) { return count % u.value == 0; });
  return fmt::format("{}{}", count / unit->value, unit->name);
}

Kind<Millis> millis(Millis min) {
  // Far enough from the clock's limits that sums of these cannot overflow.
  const Kind<std::uint64_t> count = number(min.count(), in_ms(std::chrono::years(10)));
  return {[count](const std::string& digits) { return Millis(count.parse(digits)); },
          [count](Millis value) { return count.print(value.count()); }};
}

Kind<unsigned> file_mode() {
  return {[](const std::string& digits) {
            const auto mode = to_integer<unsigned>(digits.substr(digits.starts_with("0o") ? 2 : 0), 8);
            if (!mode || *mode > 0777) reject_value(digits, "permissions in octal, such as \"0660\"");
            return *mode;
          },
          [](unsigned mode) { return fmt::format("{:04o}", mode); }};
}

Kind<std::optional<unsigned>> group() {
  return {[](const std::string& name) -> std::optional<unsigned> {
            if (const auto id = to_integer<unsigned>(name)) return id;
            struct group entry{};
            struct group* found = nullptr;
            std::vector<char> scratch(256_KiB);
            ::getgrnam_r(name.c_str(), &entry, scratch.data(), scratch.size(), &found);
            if (found == nullptr) reject_value(name, "a group of this machine, or a group's number");
            return found->gr_gid;
          },
          [](std::optional<unsigned> id) { return id ? std::to_string(*id) : ""; }};
}

}  // namespace spillway
