#include "support/text.hpp"

#include <isa-l/igzip_lib.h>
#include <spdlog/fmt/fmt.h>

#include <cstdint>
#include <memory>
#include <stdexcept>

namespace spillway::test {
namespace {

// ISA-L takes its input through a pointer to non-const, but only reads it.
std::uint8_t* bytes(std::string_view text) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

}  // namespace

Lines split_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const std::string& line = lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

std::string join_lines(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text.append(line).push_back('\n');
  return text;
}

Lines numbered_lines(std::size_t count, std::size_t first) {
  Lines lines;
  lines.reserve(count);
  for (std::size_t n = first; n < first + count; ++n) lines.push_back(fmt::format("m v={0}i {0}", n));
  return lines;
}

std::string gzip(std::string_view text) {
  std::string data(text.size() * 2 + ISAL_DEF_MAX_HDR_SIZE, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = bytes(text);
  stream->avail_in = static_cast<std::uint32_t>(text.size());
  stream->next_out = bytes(data);
  stream->avail_out = static_cast<std::uint32_t>(data.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::runtime_error("cannot compress");
  data.resize(stream->total_out);
  return data;
}

std::string gunzip(std::string_view data) {
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_GZIP;
  state->next_in = bytes(data);
  state->avail_in = static_cast<std::uint32_t>(data.size());

  std::string text;
  std::string block(64 * 1024, '\0');
  while (state->block_state != ISAL_BLOCK_FINISH) {
    state->next_out = bytes(block);
    state->avail_out = static_cast<std::uint32_t>(block.size());
    const bool damaged = isal_inflate(state.get()) != ISAL_DECOMP_OK;
    const bool cut_short = state->block_state != ISAL_BLOCK_FINISH && state->avail_out > 0;
    if (damaged || cut_short) throw std::runtime_error("not valid gzip");
    text.append(block, 0, block.size() - state->avail_out);
  }
  return text;
}

}  // namespace spillway::test
