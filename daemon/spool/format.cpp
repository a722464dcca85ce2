#include "spool/format.hpp"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include <boost/endian/arithmetic.hpp>
#include <cstring>
#include <stdexcept>

#include "base/text.hpp"

namespace spillway {
namespace {

using namespace boost::endian;

constexpr unsigned newest_version = 2;
constexpr std::uint8_t one_write_flag = 1;
constexpr std::uint8_t continues_flag = 2;
constexpr std::uint8_t block_flag = 4;

struct StoredHeader {
  char marker;
  std::uint8_t flags;
  little_uint48_t arrival_ms;
  little_uint64_t first;
  little_uint32_t lines;
  little_uint32_t bytes;
  little_uint32_t lines_checksum;
  little_uint32_t checksum;
};
static_assert(sizeof(StoredHeader) == RecordHeader::size);

struct StoredPosition {
  little_uint64_t committed;
  little_uint64_t tail;
  little_uint32_t checksum;
};

template <class Stored>
std::string_view bytes_of(const Stored& stored) {
  return {reinterpret_cast<const char*>(&stored), sizeof stored};
}

// Of all that stands before the last field.
template <class Stored>
std::uint32_t own_checksum(const Stored& stored) {
  return checksum(bytes_of(stored).substr(0, sizeof stored - sizeof stored.checksum));
}

std::uint32_t salt(LineNumber segment) {
  return static_cast<std::uint32_t>(segment);
}

}  // namespace

std::optional<Segment> Segment::from_file_name(std::string_view name) {
  const auto first = to_integer<LineNumber>(name.substr(0, name.find('.')));
  if (!first) return std::nullopt;
  const Segment segment{.first = *first, .end = *first, .packed = name != segment_name(*first)};
  return name == segment.file_name() ? std::optional(segment) : std::nullopt;
}

std::string Segment::file_name() const {
  return fmt::format("{:020}.v{}.log", first, packed ? 2 : 1);
}

std::string segment_name(LineNumber first) {
  return Segment{first}.file_name();
}

void require_known_version(std::string_view name) {
  const std::size_t at = name.find(".v");
  if (at == std::string_view::npos) return;
  const std::string_view rest = name.substr(at + 2);
  const auto version = to_integer<unsigned>(rest.substr(0, rest.find('.')));
  if (!version || (*version >= 1 && *version <= newest_version)) return;
  throw std::runtime_error(fmt::format(
      "{} has format version {}, and this spillway reads only versions 1 to {}. Run the release that "
      "wrote it, or move the spool away",
      name, *version, newest_version));
}

std::uint8_t RecordHeader::flags() const {
  return static_cast<std::uint8_t>((one_write ? one_write_flag : 0) | (continues ? continues_flag : 0) |
                                   (is_block ? block_flag : 0));
}

void RecordHeader::set_flags(std::uint8_t flags) {
  one_write = (flags & one_write_flag) != 0;
  continues = (flags & continues_flag) != 0;
  is_block = (flags & block_flag) != 0;
}

void RecordHeader::set_arrival(std::uint64_t unix_ms) {
  constexpr std::uint64_t latest = std::chrono::floor<Millis>(WallClock::duration::max()).count();
  arrival = WallTime(Millis(std::min(unix_ms, latest)));
}

std::uint32_t checksum(std::string_view bytes) {
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));  // ISA-L only reads it.
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
}

void encode_header(const RecordHeader& header, LineNumber segment, char* out) {
  StoredHeader stored{
      .marker = RecordHeader::marker,
      .flags = header.flags(),
      .arrival_ms = in_ms(header.arrival.time_since_epoch()),
      .first = header.first,
      .lines = header.lines,
      .bytes = header.bytes,
      .lines_checksum = header.checksum,
  };
  stored.checksum = own_checksum(stored) ^ salt(segment);
  std::memcpy(out, &stored, sizeof stored);
}

std::optional<RecordHeader> decode_header(const char* bytes, LineNumber segment) {
  StoredHeader stored;
  std::memcpy(&stored, bytes, sizeof stored);
  if (stored.marker != RecordHeader::marker || stored.checksum != (own_checksum(stored) ^ salt(segment))) {
    return std::nullopt;
  }
  RecordHeader header{
      .first = stored.first, .lines = stored.lines, .bytes = stored.bytes, .checksum = stored.lines_checksum};
  header.set_flags(stored.flags);
  header.set_arrival(stored.arrival_ms);
  if (header.first < segment || header.end() <= header.first) return std::nullopt;
  return header;
}

std::string encode_position(Position position) {
  StoredPosition stored{.committed = position.committed, .tail = position.tail};
  stored.checksum = own_checksum(stored);
  return std::string(bytes_of(stored));
}

std::optional<Position> decode_position(std::string_view bytes) {
  StoredPosition stored;
  if (bytes.size() < sizeof stored) return std::nullopt;
  std::memcpy(&stored, bytes.data(), sizeof stored);
  if (stored.checksum != own_checksum(stored)) return std::nullopt;
  return Position{stored.committed, stored.tail};
}

}  // namespace spillway
