// How the known series outlast a restart. Otherwise a flood would take their places before they next report.
#include <spdlog/spdlog.h>

#include <boost/endian/arithmetic.hpp>
#include <cstring>

#include "database/series_limit.hpp"
#include "spool/checked_file.hpp"

namespace spillway {
namespace {

constexpr const char* known_series_name = "known-series";

struct Header {
  boost::endian::little_int64_t saved;  // In hours since 1970.
};
// Each is followed by the rows of its series.
struct MeasurementRow {
  boost::endian::little_uint64_t hash;
  boost::endian::little_uint32_t series;
};
struct SeriesRow {
  boost::endian::little_uint48_t hash;
  boost::endian::little_uint16_t hours_silent;
};

std::int64_t hours_since_1970(WallTime time) {
  return std::chrono::floor<std::chrono::hours>(time.time_since_epoch()).count();
}

template <class Row>
void append_row(std::string& rows, const Row& row) {
  rows.append(reinterpret_cast<const char*>(&row), sizeof row);
}

template <class Row>
bool take_row(std::string_view& rows, Row& row) {
  if (rows.size() < sizeof row) return false;
  std::memcpy(&row, rows.data(), sizeof row);
  rows.remove_prefix(sizeof row);
  return true;
}

}  // namespace

void SeriesLimit::save(Storage& spool, const Clocks& clocks) const {
  std::string rows;
  append_row(rows, Header{hours_since_1970(clocks.wall())});
  std::unique_lock lock(mutex_);
  const Hour now = hour_of(clocks.steady());
  rows.reserve(sizeof(Header) + measurements_.size() * sizeof(MeasurementRow) + series_ * sizeof(SeriesRow));
  for (const auto& [hash, measurement] : measurements_) {
    append_row(rows, MeasurementRow{hash, static_cast<std::uint32_t>(measurement.series.size())});
    for (const Series& series : measurement.series) {
      append_row(rows, SeriesRow{series.hash, series.silence(now)});
    }
  }
  lock.unlock();
  if (rows.size() > sizeof(Header)) return write_checked(spool, known_series_name, rows);
  try_to([&] { spool.remove(known_series_name); });
}

void SeriesLimit::load(Storage& spool, const Clocks& clocks) {
  if (!is_set() || !spool.open(known_series_name, Storage::Access::read)) return;
  const std::string file = read_checked(spool, known_series_name).value_or("");
  std::string_view rows = file;
  Header header;
  if (!take_row(rows, header)) {
    return spdlog::warn("{}: its file of known series is damaged, so max_series counts afresh", database_);
  }
  // A machine that has just booted may not have set its clock yet.
  const std::int64_t hours_stopped =
      std::max<std::int64_t>(hours_since_1970(clocks.wall()) - header.saved, 0);
  const Hour now = hour_of(clocks.steady());
  const std::scoped_lock lock(mutex_);
  for (MeasurementRow measurement; take_row(rows, measurement);) {
    SeriesRow row;
    for (std::uint32_t left = measurement.series; left > 0 && take_row(rows, row); --left) {
      const std::int64_t silence = row.hours_silent + hours_stopped;
      if (silence > hours_in_a_day) continue;
      const Series series{row.hash, static_cast<Hour>(now - silence)};
      if (measurements_[measurement.hash].series.insert(series).second) ++series_;
    }
  }
}

}  // namespace spillway
