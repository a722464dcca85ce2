#include "spool/record_buffer.hpp"

namespace spillway {

void RecordBuffer::begin_write() {
  end_write();
  in_write_ = true;
}

void RecordBuffer::end_write() {
  in_write_ = write_has_lines_ = false;
  record_ends_at_ = 0;
}

void RecordBuffer::add_line(std::string_view line) {
  add_lines(line, 1);
}

void RecordBuffer::add_lines(std::string_view text, std::size_t lines) {
  if (bytes_.size() >= record_ends_at_) start_record();
  bytes_.append(text);
  records_.back().header.lines += static_cast<std::uint32_t>(lines);
  lines_ += lines;
}

void RecordBuffer::append(const RecordBuffer& other) {
  for (const auto& [offset, header] : other.records_) records_.push_back({bytes_.size() + offset, header});
  bytes_.append(other.bytes_.view());
  lines_ += other.lines_;
  record_ends_at_ = 0;
}

std::string_view RecordBuffer::first_line() const {
  std::string_view lines = bytes_.view().substr(RecordHeader::size);
  return take_until(lines, '\n');
}

void RecordBuffer::clear() {
  bytes_.clear();
  records_.clear();
  lines_ = record_ends_at_ = 0;
}

RecordBuffer::Sealed RecordBuffer::seal(std::size_t from, const Placement& to, WallTime arrival) {
  const std::size_t start = records_[from].offset;
  Sealed sealed;
  for (std::size_t index = from; index < records_.size() && sealed.bytes.size() < to.room; ++index) {
    auto& [offset, header] = records_[index];
    const std::size_t end = index + 1 < records_.size() ? records_[index + 1].offset : bytes_.size();
    const std::string_view lines = bytes_.view().substr(0, end).substr(offset + RecordHeader::size);
    header.first = to.first_line + sealed.lines;
    header.bytes = static_cast<std::uint32_t>(lines.size());
    header.checksum = checksum(lines);
    header.arrival = arrival;
    encode_header(header, to.segment, bytes_.data() + offset);
    sealed = {bytes_.view().substr(start, end - start), sealed.records + 1, sealed.lines + header.lines};
  }
  return sealed;
}

void RecordBuffer::start_record() {
  records_.push_back({bytes_.size(), {.one_write = in_write_, .continues = write_has_lines_}});
  write_has_lines_ = in_write_;
  bytes_.extend(RecordHeader::size);
  record_ends_at_ = bytes_.size() + record_bytes_;
}

}  // namespace spillway
