#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/units.hpp"
#include "protocol/series.hpp"
#include "watch/distinct_count.hpp"
#include "watch/sender_counts.hpp"
#include "watch/watchers.hpp"

namespace spillway {

struct Volume {
  std::uint64_t lines = 0;
  std::uint64_t bytes = 0;

  Volume& operator+=(const Volume& other) { return *this = {lines + other.lines, bytes + other.bytes}; }
};

// Names have no escapes, as in a configuration.
struct TopReport {
  struct Tag {
    std::string key;
    std::uint64_t values = 0;
  };
  struct Measurement {
    std::string name;
    Volume volume;
    std::uint64_t series = 0;
    std::optional<Tag> widest_tag;
    std::vector<SenderCounts::Row> senders;
  };

  std::vector<Measurement> measurements;  // Most lines first.
  Volume other;
};

// Finds the largest measurements, with their series and senders.
class Top final : public Watcher {
 public:
  // When it has used this much, the smaller half of the measurements counts as `other` from then on.
  static constexpr std::size_t max_memory = 12_MiB;

  void observe(const Line& line, const Peer& sender) override;
  // Once it watches no more.
  TopReport report() const;

 private:
  struct Tag {
    std::string key;
    DistinctCount values;
  };
  struct Measurement {
    // Returns how many bytes of memory that has cost.
    std::size_t count_tags(const Tags& line_tags, std::span<const std::uint64_t> hashes);
    TopReport::Measurement report() const;

    std::string name;
    Volume volume;
    DistinctCount series;
    std::vector<Tag> tags;
    SenderCounts senders;
    std::size_t memory = 0;
  };

  SeriesHashes hashes_;  // Of the line in hand.
  boost::unordered_flat_map<std::uint64_t, std::unique_ptr<Measurement>> measurements_;
  Volume other_;
  std::size_t memory_ = 0;
};

}  // namespace spillway
