#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/remote.hpp"

namespace spillway::cli {

int flush(const Options& options) {
  const RemoteAnswer answer = ask_daemon(options, "POST", "/flush");
  for (const auto& [name, outcome] : answer.json.at("databases").items()) {
    const std::string_view message = string_member(outcome, "message");
    fmt::print("{}: {}{}{}\n", printable(name), string_member(outcome, "result"), message.empty() ? "" : ": ",
               printable(message));
  }
  return answer.good ? 0 : 1;
}

}  // namespace spillway::cli
