#include "spool/block.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include <boost/endian/arithmetic.hpp>
#include <cassert>
#include <cstring>

#include "base/units.hpp"
#include "protocol/clean_lines.hpp"

namespace spillway {
namespace {

// As large as a record, so damage costs no more lines than it does in a plain segment.
constexpr std::size_t block_text_bytes = 64_KiB;
// Far beyond a record with the longest line. It keeps a forged size from taking all memory.
constexpr std::size_t max_frame_content_bytes = 256_MiB;
// On line protocol, the next few levels are slower and no smaller.
constexpr int compression_level = 1;

// One record in a block's table. Its size is not stored, since its lines tell it.
struct TableRow {
  std::uint8_t flags;
  boost::endian::little_uint32_t lines;
  boost::endian::little_int64_t ms_since_previous;
};
static_assert(sizeof(TableRow) == 13);

TableRow take_row(std::string_view& table) {
  TableRow row;
  std::memcpy(&row, table.data(), sizeof row);
  table.remove_prefix(sizeof row);
  return row;
}

// Removes the first zstd frame from `frames`.
bool decompress_frame(std::string_view& frames, ByteBuffer& out) {
  const std::size_t size = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
  const auto content_size = ZSTD_getFrameContentSize(frames.data(), frames.size());
  if (ZSTD_isError(size) != 0 || content_size > max_frame_content_bytes) return false;
  const std::size_t result =
      ZSTD_decompress(out.extend(content_size).data(), content_size, frames.data(), size);
  // Running out of memory must not pass for damage.
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  frames.remove_prefix(size);
  return result == content_size;
}

}  // namespace

BlockWriter::BlockWriter() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
}

bool BlockWriter::can_take(const Record& record) const {
  return empty() ||
         (record.header.first == header_.end() && text_.size() + record.lines.size() <= block_text_bytes);
}

void BlockWriter::add(const Record& record) {
  assert(can_take(record));
  if (empty()) header_ = {.first = record.header.first, .is_block = true};
  const TableRow row{record.header.flags(), record.header.lines,
                     in_ms(record.header.arrival - header_.arrival)};
  table_.append({reinterpret_cast<const char*>(&row), sizeof row});
  text_.append(record.lines);
  header_.lines += record.header.lines;
  header_.arrival = record.header.arrival;
}

std::string_view BlockWriter::seal(LineNumber segment) {
  sealed_.clear();
  sealed_.extend(RecordHeader::size);
  // Two frames, because numbers and text compress worse when they share their statistics.
  compress(table_.view());
  compress(text_.view());
  table_.clear();
  text_.clear();

  const std::string_view frames = sealed_.view().substr(RecordHeader::size);
  header_.bytes = static_cast<std::uint32_t>(frames.size());
  header_.checksum = checksum(frames);
  encode_header(header_, segment, sealed_.data());
  return sealed_.view();
}

void BlockWriter::compress(std::string_view bytes) {
  const std::size_t start = sealed_.size();
  const std::span<char> room = sealed_.extend(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compressCCtx(context_.get(), room.data(), room.size(), bytes.data(),
                                             bytes.size(), compression_level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // With this much room, nothing else can fail.
  sealed_.truncate(start + size);
}

std::optional<BlockReader> BlockReader::unpack(const Record& stored) {
  BlockReader block;
  std::string_view frames = stored.lines;
  if (!decompress_frame(frames, block.table_) || !decompress_frame(frames, block.text_) ||
      block.table_.size() % sizeof(TableRow) != 0) {
    return std::nullopt;
  }
  std::uint64_t lines = 0;
  for (std::string_view table = block.table_.view(); !table.empty();) lines += take_row(table).lines;
  if (lines != stored.header.lines || lines > block.text_.size()) return std::nullopt;

  block.stored_ = {stored.header, {}, stored.segment, stored.offset};
  block.rewind();
  return block;
}

const Record& BlockReader::seek(LineNumber line) {
  assert(line < end());
  line = std::max(line, stored_.header.first);
  if (line < record_.header.first) rewind();
  while (record_.header.end() <= line) advance();
  return record_;
}

void BlockReader::rewind() {
  record_ = {{.first = stored_.header.first}, {}, stored_.segment, stored_.offset};
  table_left_ = table_.view();
  text_left_ = text_.view();
}

void BlockReader::advance() {
  const TableRow row = take_row(table_left_);
  const std::string_view from = text_left_;
  if (table_left_.empty()) text_left_ = {};  // Mostly the only record, which then costs no search for lines.
  for (std::uint32_t line = 0; line < row.lines && !text_left_.empty(); ++line) take_line(text_left_);
  record_.lines = from.substr(0, from.size() - text_left_.size());

  RecordHeader& header = record_.header;
  header.first = header.end();
  header.lines = row.lines;
  header.bytes = static_cast<std::uint32_t>(record_.lines.size());
  header.set_flags(row.flags);
  header.set_arrival(static_cast<std::uint64_t>(in_ms(header.arrival.time_since_epoch())) +
                     static_cast<std::uint64_t>(row.ms_since_previous.value()));
}

}  // namespace spillway
