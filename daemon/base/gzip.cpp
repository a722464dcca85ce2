#include "base/gzip.hpp"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <stdexcept>

#include "base/units.hpp"

namespace spillway {
namespace {

// ISA-L only reads its input, but does not say so.
std::uint8_t* as_bytes(const char* data) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(data));
}

}  // namespace

void gzip(std::string_view text, ByteBuffer& out) {
  ByteBuffer scratch;
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->level = 1;
  stream->level_buf = as_bytes(scratch.extend(ISAL_DEF_LVL1_SMALL).data());
  stream->level_buf_size = ISAL_DEF_LVL1_SMALL;
  stream->next_in = as_bytes(text.data());
  stream->avail_in = static_cast<std::uint32_t>(text.size());

  out.clear();
  const std::span<char> room = out.extend(text.size() + text.size() / 64 + 1_KiB);  // Fits stored blocks.
  stream->next_out = as_bytes(room.data());
  stream->avail_out = static_cast<std::uint32_t>(room.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::logic_error("gzip failed");
  out.truncate(stream->total_out);
}

void gzip_tightly(std::string_view text, ByteBuffer& out) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(9), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  out.clear();
  const std::span<char> room = out.extend(libdeflate_gzip_compress_bound(compressor.get(), text.size()));
  out.truncate(
      libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), room.data(), room.size()));
}

Gunzip::Gunzip() : state_(std::make_unique<inflate_state>()) {}
Gunzip::~Gunzip() = default;

bool Gunzip::inflate(std::string_view& input, ByteBuffer& out, std::size_t limit) {
  while ((!input.empty() || output_waits_) && out.size() <= limit) {
    if (complete_) {
      isal_inflate_init(state_.get());
      state_->crc_flag = ISAL_GZIP;
    }
    const std::span<char> room = out.extend(std::clamp(input.size() * 8, 4_KiB, 256_KiB));
    state_->next_in = as_bytes(input.data());
    state_->avail_in = static_cast<std::uint32_t>(input.size());
    state_->next_out = as_bytes(room.data());
    state_->avail_out = static_cast<std::uint32_t>(room.size());
    const int status = isal_inflate(state_.get());
    out.truncate(out.size() - state_->avail_out);
    if (status != ISAL_DECOMP_OK) return false;
    input.remove_prefix(input.size() - state_->avail_in);
    complete_ = state_->block_state == ISAL_BLOCK_FINISH;
    output_waits_ = !complete_ && state_->avail_out == 0;
  }
  return true;
}

std::size_t Gunzip::memory() {
  return sizeof(inflate_state);
}

}  // namespace spillway
