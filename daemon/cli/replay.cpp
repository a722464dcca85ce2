#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/remote.hpp"

namespace spillway::cli {

int replay(const Options& options) {
  const RemoteAnswer answer =
      ask_daemon(options, "POST", options.dry_run ? "/replay?dry_run=true" : "/replay");
  const auto count = [&](const char* key) { return answer.json.value(key, std::uint64_t{0}); };
  const auto mention = [&](std::string_view verb, const char* key, std::string_view noun,
                           std::string_view why) {
    if (count(key) > 0) fmt::print("{} {} {}\n", verb, counted(count(key), noun), why);
  };

  fmt::print("{}: {} {} back in the queue\n", printable(options.database),
             options.dry_run ? "would put" : "put", counted(count("replayed"), "dead letter"));
  mention(options.dry_run ? "would drop" : "dropped", "dropped", "letter", "that an edit left with no field");
  const std::string_view kept = options.dry_run ? "would keep" : "kept";
  mention(kept, "unmatched", "letter", "of other measurements");
  mention(kept, "invalid", "invalid letter", "that nobody has mended");
  mention(kept, "edit_failed", "letter", "with a value that a cast cannot convert");
  mention(kept, "over_series_limit", "letter", "for which max_series has no place; raise it, and reload");
  if (answer.good) return 0;
  throw std::runtime_error(
      fmt::format("{} left: {}", count("remaining"), string_member(answer.json, "error")));
}

}  // namespace spillway::cli
