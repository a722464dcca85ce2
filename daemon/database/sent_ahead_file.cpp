#include "database/sent_ahead_file.hpp"

#include "base/json.hpp"
#include "spool/checked_file.hpp"

namespace spillway {
namespace {

constexpr const char* sent_ahead_name = "sent-ahead";

// First line, end, bytes, earliest time, latest time.
using Row = std::tuple<LineNumber, LineNumber, std::uint64_t, std::int64_t, std::int64_t>;

}  // namespace

void save_sent_ahead(Storage& spool, std::span<const SentAhead> batches) {
  if (batches.empty()) return;
  std::vector<Row> rows;
  for (const auto& [lines, bytes, span] : batches) {
    rows.emplace_back(lines.first, lines.end, bytes, span.earliest, span.latest);
  }
  write_checked(spool, sent_ahead_name, to_text(rows) + '\n');
}

std::vector<SentAhead> take_sent_ahead(Storage& spool, LineRange pending) {
  if (!spool.open(sent_ahead_name, Storage::Access::read)) return {};
  const std::string json = read_checked(spool, sent_ahead_name).value_or("[]");
  spool.remove(sent_ahead_name);
  spool.sync();

  std::vector<SentAhead> batches;
  for (const auto& [first, end, bytes, earliest, latest] : ParsedJson::parse(json).get<std::vector<Row>>()) {
    if (first < pending.first || end <= first || end > pending.end) continue;
    batches.push_back({{first, end}, bytes, {earliest, latest}});
    pending.first = end;
  }
  return batches;
}

}  // namespace spillway
