#include "spool/segment_reader.hpp"

#include <limits>

#include "base/units.hpp"

namespace spillway {

SegmentReader::SegmentReader(Storage& storage, const Segment& segment)
    : file_(storage.open(segment.file_name(), Storage::Access::read)), segment_(segment) {
  if (file_ || segment.packed) return;
  // The packed file is made before the plain one goes, so a reader always finds one of them.
  segment_.packed = true;
  segment_.bytes = std::numeric_limits<std::uint64_t>::max();  // All of it is final.
  file_ = storage.open(segment_.file_name(), Storage::Access::read);
  if (!file_) segment_ = segment;
}

std::optional<SegmentReader::Found> SegmentReader::find(std::uint64_t offset) {
  while (true) {
    const std::string_view bytes = read(offset, RecordHeader::size);
    if (bytes.size() < RecordHeader::size) return std::nullopt;
    if (const auto header = decode_header(bytes.data(), segment_.first)) return Found{*header, offset};
    offset += std::min(bytes.find(RecordHeader::marker, 1), bytes.size());
  }
}

std::optional<std::string_view> SegmentReader::bytes_of(const Found& record) {
  const std::size_t size = record.header.bytes;
  const std::string_view bytes = read(record.offset + RecordHeader::size, size).substr(0, size);
  if (bytes.size() != size || checksum(bytes) != record.header.checksum) return std::nullopt;
  return bytes;
}

std::string_view SegmentReader::read(std::uint64_t offset, std::uint64_t count) {
  if (!file_ || offset >= segment_.bytes) return {};
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    // A large record comes with just the next header, small ones many at a time.
    const std::uint64_t wanted = std::max<std::uint64_t>(count + RecordHeader::size, 32_KiB);
    window_.clear();
    window_offset_ = offset;
    const std::span<char> room = window_.extend(std::min(wanted, segment_.bytes - offset));
    window_.clear();  // In case the read throws.
    window_.extend(file_->read(offset, room));
  }
  return window_.view().substr(offset - window_offset_);
}

}  // namespace spillway
