#include "watch/top.hpp"

#include "base/smaller_half.hpp"
#include "protocol/added_tags.hpp"

namespace spillway {
namespace {

constexpr std::size_t max_name_bytes = 256;
constexpr std::size_t max_tag_keys = 64;
constexpr std::size_t listed_measurements = 100;
constexpr std::size_t listed_senders = 5;

}  // namespace

void Top::observe(const Line& line, const Peer& sender) {
  hashes_.compute(line);
  std::size_t growth = 0;
  std::unique_ptr<Measurement>& measurement = measurements_[hashes_.measurement];
  if (!measurement) {
    measurement = std::make_unique<Measurement>();
    measurement->name = shorten(line.measurement(), max_name_bytes);
    growth += sizeof(Measurement) + measurement->name.size();
  }
  measurement->volume += {1, line.bytes()};
  growth += measurement->series.add(hashes_.series);
  growth += measurement->count_tags(line.tags, hashes_.tags);
  growth += measurement->senders.add(sender.name());
  measurement->memory += growth;
  memory_ += growth;

  while (memory_ > max_memory) {
    erase_smaller_half(
        measurements_, [](const auto& kept) { return kept->volume.lines; },
        [&](const auto& erased) {
          other_ += erased->volume;
          memory_ -= erased->memory;
        });
  }
}

std::size_t Top::Measurement::count_tags(const Tags& line_tags, std::span<const std::uint64_t> hashes) {
  std::size_t growth = 0;
  auto tag = tags.begin();  // Most lines have their keys in the same order as the first had.
  for (std::size_t index = 0; index < std::min(hashes.size(), max_tag_keys); ++index) {
    const std::string_view key = shorten(line_tags.key(index), max_name_bytes);
    if (tag == tags.end() || tag->key != key) tag = std::ranges::find(tags, key, &Tag::key);
    if (tag == tags.end()) {
      if (tags.size() == max_tag_keys) continue;
      tag = tags.insert(tag, {std::string(key)});
      growth += 2 * sizeof(Tag) + key.size();
    }
    growth += tag++->values.add(hashes[index]);
  }
  return growth;
}

TopReport::Measurement Top::Measurement::report() const {
  // An estimate may be a little too high, and should at least not be impossible.
  const std::uint64_t distinct = std::min(series.count(), volume.lines);
  TopReport::Measurement result{unescape_measurement(name), volume, distinct, std::nullopt,
                                senders.largest(listed_senders)};
  for (const Tag& tag : tags) {
    const std::uint64_t values = std::min(tag.values.count(), distinct);
    if (!result.widest_tag || values > result.widest_tag->values) {
      result.widest_tag = {unescape_tag(tag.key), values};
    }
  }
  return result;
}

TopReport Top::report() const {
  std::vector<const Measurement*> by_size;
  for (const auto& [hash, measurement] : measurements_) by_size.push_back(measurement.get());
  std::ranges::sort(by_size, [](const Measurement* left, const Measurement* right) {
    return std::tie(right->volume.lines, left->name) < std::tie(left->volume.lines, right->name);
  });
  TopReport result{.other = other_};
  for (const Measurement* measurement : by_size) {
    if (result.measurements.size() < listed_measurements) {
      result.measurements.push_back(measurement->report());
    } else {
      result.other += measurement->volume;
    }
  }
  return result;
}

}  // namespace spillway
