#include "spool/checked_file.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "spool/format.hpp"

namespace spillway {

void write_checked(Storage& storage, const std::string& name, std::string_view text) {
  Draft draft(storage, name + ".tmp");
  draft.append(fmt::format("{}\n", checksum(text)));
  draft.append(text);
  draft.publish_as(name);
  storage.sync();
}

std::optional<std::string> read_checked(Storage& storage, const std::string& name) {
  std::string stored = read_whole(storage, name);
  std::string_view text = stored;
  const auto stored_checksum = to_integer<std::uint32_t>(take_until(text, '\n'));
  if (stored_checksum != checksum(text)) return std::nullopt;
  stored.erase(0, stored.size() - text.size());
  return stored;
}

}  // namespace spillway
