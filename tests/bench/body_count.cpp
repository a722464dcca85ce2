#include "bench/body_count.hpp"

#include <isa-l/igzip_lib.h>
#include <snappy.h>

#include <stdexcept>

namespace spillway::bench {
namespace {

// `find` is memchr, several times faster than std::count.
std::uint64_t count_lines(std::string_view text) {
  std::uint64_t lines = 0;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++lines;
  return lines;
}

std::uint64_t count_gzip_lines(std::string_view body, std::string& scratch) {
  scratch.resize(256 << 10);
  inflate_state state{};
  isal_inflate_init(&state);
  state.crc_flag = ISAL_GZIP;
  state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(body.data()));
  state.avail_in = static_cast<std::uint32_t>(body.size());
  std::uint64_t lines = 0;
  while (state.block_state != ISAL_BLOCK_FINISH) {
    state.next_out = reinterpret_cast<std::uint8_t*>(scratch.data());
    state.avail_out = static_cast<std::uint32_t>(scratch.size());
    const bool ok = isal_inflate(&state) == ISAL_DECOMP_OK;
    const bool cut_short = state.avail_out > 0 && state.block_state != ISAL_BLOCK_FINISH;
    if (!ok || cut_short) throw std::runtime_error("a gzip body is damaged");
    lines += count_lines({scratch.data(), scratch.size() - state.avail_out});
  }
  return lines;
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw std::runtime_error("a remote write body is damaged");
}

// The message is a list of series, each a protobuf key, a length and that many bytes.
std::uint64_t count_series(std::string_view body, std::string& scratch) {
  if (!snappy::Uncompress(body.data(), body.size(), &scratch)) {
    throw std::runtime_error("a snappy body is damaged");
  }
  std::uint64_t series = 0;
  for (std::string_view rest = scratch; !rest.empty(); ++series) {
    take_varint(rest);
    const auto length = take_varint(rest);
    rest = rest.substr(length);
  }
  return series;
}

}  // namespace

std::uint64_t count_records(std::string_view body, std::string_view content_encoding, std::string& scratch) {
  if (content_encoding == "gzip") return count_gzip_lines(body, scratch);
  if (content_encoding == "snappy") return count_series(body, scratch);
  const bool last_line_is_open = !body.empty() && !body.ends_with('\n');
  return count_lines(body) + (last_line_is_open ? 1 : 0);
}

}  // namespace spillway::bench
