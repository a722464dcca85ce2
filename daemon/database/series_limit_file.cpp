// How the known series outlast a restart. Otherwise a flood would take their places before they next report.
#include <boost/endian/arithmetic.hpp>
#include <cstring>

#include "database/series_limit.hpp"
#include "spool/checked_file.hpp"

namespace spillway {
namespace {

constexpr const char* known_series_name = "known-series";

// Each is followed by the rows of its series.
struct MeasurementRow {
  boost::endian::little_uint64_t hash;
  boost::endian::little_uint32_t series;
};
struct SeriesRow {
  boost::endian::little_uint48_t hash;
  boost::endian::little_uint16_t last_seen;  // By the wall clock.
};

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
  const int wall_is_ahead_by = hour_of(clocks.wall()) - hour_of(clocks.steady());
  std::string rows;
  std::unique_lock lock(mutex_);
  rows.reserve(measurements_.size() * sizeof(MeasurementRow) + series_ * sizeof(SeriesRow));
  for (const auto& [hash, measurement] : measurements_) {
    append_row(rows, MeasurementRow{hash, static_cast<std::uint32_t>(measurement.series.size())});
    for (const Series& series : measurement.series) {
      append_row(rows, SeriesRow{series.hash, static_cast<Hour>(series.last_seen + wall_is_ahead_by)});
    }
  }
  lock.unlock();
  if (!rows.empty()) return write_checked(spool, known_series_name, rows);
  try_to([&] { spool.remove(known_series_name); });
}

void SeriesLimit::load(Storage& spool, const Clocks& clocks) {
  if (!is_set()) return;
  const std::string file = read_checked(spool, known_series_name).value_or("");
  const Hour now = hour_of(clocks.steady());
  const int wall_is_ahead_by = hour_of(clocks.wall()) - now;
  const std::scoped_lock lock(mutex_);
  std::string_view rows = file;
  for (MeasurementRow measurement; take_row(rows, measurement);) {
    SeriesRow row;
    for (std::uint32_t left = measurement.series; left > 0 && take_row(rows, row); --left) {
      const Series series{row.hash, static_cast<Hour>(row.last_seen - wall_is_ahead_by)};
      if (!series.has_lapsed(now) && measurements_[measurement.hash].series.insert(series).second) ++series_;
    }
  }
}

}  // namespace spillway
