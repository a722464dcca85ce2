#include "bench/corpus.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <fstream>
#include <random>
#include <stdexcept>
#include <utility>

namespace spillway::bench {
namespace {

// Too long for a branch predictor or a compressor to learn the repetition.
constexpr std::size_t corpus_bytes = 8 << 20;
constexpr std::uint64_t series = 4000;

// A timestamp is 7 digits for the lap, 2 for the round within it, and 10 zeros.
constexpr std::uint64_t first_lap = 1'760'000;
constexpr std::size_t lap_digits = 7;
constexpr std::size_t round_digits = 2;
constexpr std::size_t time_digits = 19;

// Seeded, so that each run sends the same bytes.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }
  std::string_view one_of(std::initializer_list<std::string_view> words) {
    return words.begin()[below(words.size())];
  }

 private:
  std::mt19937_64 engine_;
};

// Each series reports every ten seconds.
std::uint64_t timestamp(std::uint64_t line) {
  return first_lap * 1'000'000'000'000 + line / series * 10'000'000'000;
}

// The `cpu` measurement of the Time Series Benchmark Suite.
std::string host_line(std::uint64_t number, Dice& dice) {
  Dice host(number % series);
  const auto region = host.one_of({"us-east-1", "us-west-2", "eu-central-1", "ap-southeast-1", "sa-east-1"});
  std::string line =
      fmt::format("cpu,hostname=host_{},region={},datacenter={}", number % series, region, region);
  line += host.one_of({"a", "b", "c"});
  line += fmt::format(",rack={}", host.below(100));
  line += host.one_of({",os=Ubuntu22.04", ",os=Ubuntu24.04LTS", ",os=Debian12"});
  line += host.one_of({",arch=x64", ",arch=arm64"});
  line += host.one_of({",team=SF", ",team=NYC", ",team=LON", ",team=CHI"});
  line += fmt::format(",service={}", host.below(20));
  line += fmt::format(",service_version={}", host.below(2));
  line += fmt::format(",env={}", host.one_of({"production", "staging", "test"}));
  char separator = ' ';
  for (const auto* field :
       {"user", "system", "idle", "nice", "iowait", "irq", "softirq", "steal", "guest", "guest_nice"}) {
    line += fmt::format("{}usage_{}={}i", std::exchange(separator, ','), field, dice.below(101));
  }
  return fmt::format("{} {}\n", line, timestamp(number));
}

std::string short_line(std::uint64_t /*number*/, Dice& dice) {
  std::string line(dice.one_of({"http_request", "db_query", "cache_lookup", "queue_wait"}));
  line += fmt::format(",host=web-{}", dice.below(200));
  line += fmt::format(",route=/api/{}", dice.one_of({"users", "orders", "search", "cart/items", "login"}));
  return fmt::format("{} duration_ms={:.2f}\n", line, static_cast<double>(dice.below(50'000)) / 100);
}

std::string string_line(std::uint64_t number, Dice& dice) {
  std::string line = fmt::format(R"(app\ log,host=node-{},site=)", number % series);
  line += dice.one_of({R"(São\ Paulo)", "Zürich", "東京", R"(Portland\,\ OR)", "Kraków"});
  line += dice.one_of({",level=info", ",level=warn", ",level=error"});
  line += fmt::format(R"( message="user \"{}\" )", dice.one_of({"zoë", "björn", "amir", "李明", "o'neil"}));
  line += dice.one_of({"paid 12,50 € by card", "got no answer, retry=3 ⏳", "renamed “draft” to “final”"});
  line += fmt::format(R"(",path="C:\\data\\{:x}.json")", dice.below(1 << 24));
  line += fmt::format(",status={}i", dice.one_of({"200", "201", "404", "503"}));
  line += dice.one_of({",cached=true", ",cached=false"});
  return fmt::format("{} {}\n", line, timestamp(number));
}

std::string exponent_line(std::uint64_t number, Dice& dice) {
  std::string line = fmt::format("probe,device=unit-{},site=", number % series);
  line += dice.one_of({"north", "south", "harbour", "ridge"});
  line += fmt::format(R"( state="{}")", dice.one_of({"ok", "warming up", "drifting, check soon"}));
  line += fmt::format(R"(,firmware="v2.{}")", dice.below(30));
  for (const auto* field : {"offset", "gain", "current", "flux"}) {
    const double value = static_cast<double>(dice.below(200'000)) / 100 - 1000;
    line += fmt::format(",{}={:.2e}", field, value);
  }
  return fmt::format("{} {}\n", line, timestamp(number));
}

std::string flawed_line(std::uint64_t number, Dice& dice) {
  std::string line = host_line(number, dice);
  if (dice.below(4) == 0) return line.insert(line.rfind(' '), ",load=NaN");
  return line.insert(line.find(' '), dice.one_of({",error=", ",query=a=b", ",unit=\xB0K"}));
}

std::uint64_t leading_number(std::string_view text) {
  std::uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) {
    throw std::runtime_error("a line arrived that was never sent");
  }
  return number;
}

std::string generate(std::string (*make_line)(std::uint64_t, Dice&)) {
  Dice dice(1);
  std::string text;
  for (std::uint64_t number = 0; text.size() < corpus_bytes; ++number) text += make_line(number, dice);
  return text;
}

std::uint64_t count_fields(std::string_view line) {
  std::uint64_t fields = 0;
  bool past_tags = false;
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\\') {
      ++at;
    } else if (!past_tags) {
      past_tags = line[at] == ' ';
    } else if (line[at] == '"') {
      quoted = !quoted;
    } else if (line[at] == '=' && !quoted) {
      ++fields;
    }
  }
  return fields;
}

}  // namespace

Corpus::Corpus(std::string text, Times times, std::string precision)
    : text_(std::move(text)), times_(times), precision_(std::move(precision)) {}

Corpus Corpus::host_metrics() {
  return {generate(host_line), Times::generated};
}

Corpus Corpus::short_untimed() {
  return {generate(short_line), Times::foreign};
}

Corpus Corpus::strings() {
  return {generate(string_line), Times::generated};
}

Corpus Corpus::exponents() {
  return {generate(exponent_line), Times::generated};
}

Corpus Corpus::in_need_of_repair() {
  return {generate(flawed_line), Times::generated};
}

Corpus Corpus::from_file(const std::filesystem::path& path, std::string precision) {
  std::ifstream file(path);
  std::string text;
  for (std::string line; std::getline(file, line);) {
    const auto first = line.find_first_not_of(" \t\r");
    if (first != std::string::npos && line[first] != '#') text += line + '\n';
  }
  if (text.empty()) throw std::runtime_error(path.string() + " cannot be read or holds no line");
  return {std::move(text), Times::foreign, std::move(precision)};
}

LineStream::LineStream(const Corpus& corpus, std::size_t piece_bytes)
    : text_(corpus.text_), moves_times_(corpus.times_ == Corpus::Times::generated) {
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    line_ends_.push_back(text_.size() - rest.size() - 1);
    if (pieces_.empty() || pieces_.back().bytes + line.size() > piece_bytes) pieces_.emplace_back();
    Volume& piece = pieces_.back();
    piece.bytes += line.size();
    piece.lines += 1;
    piece.fields += count_fields(line);
  }
}

std::string_view LineStream::next() {
  const Volume& piece = pieces_[pieces_taken_++ % pieces_.size()];
  const std::string_view text = std::string_view(text_).substr(taken_.bytes % text_.size(), piece.bytes);
  if (moves_times_) move_times_on(piece.lines);
  taken_ = {taken_.bytes + piece.bytes, taken_.lines + piece.lines, taken_.fields + piece.fields};
  return text;
}

std::uint64_t LineStream::number_of(std::string_view host_line) const {
  const std::string_view time = host_line.substr(host_line.size() - time_digits);
  const std::uint64_t lap = leading_number(time.substr(0, lap_digits)) - first_lap;
  const std::uint64_t round = leading_number(time.substr(lap_digits, round_digits));
  const std::uint64_t host = leading_number(host_line.substr(host_line.find('_') + 1));
  return lap * line_ends_.size() + round * series + host;
}

void LineStream::move_times_on(std::uint64_t lines) {
  const fmt::format_int lap(first_lap + taken_.lines / line_ends_.size());
  const std::size_t first = taken_.lines % line_ends_.size();
  for (std::size_t line = first; line < first + lines; ++line) {
    std::memcpy(&text_[line_ends_[line] - time_digits], lap.data(), lap_digits);
  }
}

}  // namespace spillway::bench
