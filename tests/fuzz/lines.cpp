// Any bytes, read as line protocol.

#include "fuzz/input.hpp"
#include "protocol/clean_lines.hpp"
#include "protocol/reading.hpp"

namespace spillway::test {
namespace {

// The Skimmer leaves every line that starts with a space to the Parser.
void check_against_parser(std::string_view line) {
  const Transcript skimmed = read_whole(fmt::format("{}\n", line));
  const Transcript parsed = read_whole(fmt::format(" {}\n", line));
  require(skimmed.events == parsed.events && skimmed.tags == parsed.tags &&
              skimmed.repairs.size() == parsed.repairs.size(),
          "both readers agree");
}

void check_output(const Transcript& read) {
  std::string clean;
  std::vector<std::string> good;
  for (std::size_t index = 0; index < read.events.size(); ++index) {
    if (!read.is_good[index]) continue;
    good.push_back(read.events[index]);
    clean += good.back() + '\n';
  }
  require(is_utf8(clean), "what is forwarded is UTF-8");
  const Transcript again = read_whole(clean);
  require(again.events == good && again.repairs.empty(), "what is forwarded reads as itself");
  require(split_lines(clean).size() == good.size(), "the writer finds the same lines");
}

void fuzz(Input input) {
  const LineRules rules{.precision = precision_names.at(input.byte() % precision_names.size()).value,
                        .max_line_bytes = 1 + input.byte() * 4};
  const std::size_t stride = 1 + input.byte();
  const std::string_view text = input.rest();

  std::vector<std::size_t> cuts;
  for (std::size_t cut = stride; cut < text.size(); cut += stride) cuts.push_back(cut);
  const Transcript whole = read_whole(text, rules);
  const Transcript pieces = read_in_pieces(text, cuts, rules);
  require(pieces.events == whole.events && pieces.repairs == whole.repairs, "cuts change nothing");
  require(read_in_runs(text, rules).events == whole.events, "runs hold the same lines");
  check_output(whole);
  check_against_parser(text.substr(0, text.find('\n')));
}

}  // namespace
}  // namespace spillway::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spillway::test::fuzz({data, size});
  return 0;
}
