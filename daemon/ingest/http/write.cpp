#include "ingest/http/write.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "protocol/line_reader.hpp"

namespace spillway {
namespace {

constexpr std::size_t slice_bytes = 128_KiB;
constexpr std::size_t max_examples = 100;

std::variant<Targets, Reply> find_targets(Listener& listener, WriteRequest& request) {
  Catalog& catalog = listener.commons().catalog;
  if (request.is_bucket && catalog.find(request.database) == nullptr) split_bucket(request);
  Targets targets = listener.router().defaults();
  if (request.database.empty()) {
    if (targets.empty()) return Reply::error(400, "database is required");
    const auto honours_policy = [&](Inlet* inlet) {
      return inlet->database().config()->write.retention_policy == request.retention_policy;
    };
    if (request.retention_policy.empty() || std::ranges::all_of(targets, honours_policy)) return targets;
    return Reply::error(400, "a retention policy needs a database that is set up for it");
  }
  const auto found = catalog.for_request(request.database, request.retention_policy);
  if (const auto* miss = std::get_if<Catalog::Miss>(&found)) return Reply::error(miss->status, miss->message);
  // A listener that copies to several databases does so whichever of them is named.
  if (std::ranges::count(targets, std::get<Inlet*>(found)) == 0) targets = {std::get<Inlet*>(found)};
  return targets;
}

// Nothing of it shows, in a spool or a counter, before publish().
class Transaction final : public LineSink {
 public:
  Transaction(Listener& listener, Targets targets) : listener_(listener), targets_(std::move(targets)) {}
  Transaction(const Transaction&) = delete;

  ~Transaction() override {
    for (const Part& part : parts_) {
      part.inlet.staged().end_write();
      part.inlet.staged().clear();
    }
  }

  // Throws std::system_error if a disk refuses.
  void read(std::string_view body) {
    LineReader reader(listener_.checker(), *this);
    while (!body.empty() && full_ == nullptr && !is_too_large()) {
      const std::string_view slice = body.substr(0, slice_bytes);
      body.remove_prefix(slice.size());
      body.empty() ? reader.finish(slice) : reader.feed(slice);
      const WallTime now = WallClock::now();
      for (Part& part : parts_) {
        part.bytes += part.inlet.staged().bytes();
        part.append.write(part.inlet.staged(), now);
      }
    }
  }

  void take(const Line& line) override {
    const auto targets = listener_.router().targets_for(line, targets_);
    ++(targets.empty() ? filtered_ : routed_);
    for (Inlet* inlet : targets) {
      if (join(*inlet)) listener_.router().write(line, inlet->staged());
    }
  }

  void skip(const BadLine& line) override {
    if (examples_.size() == max_examples) {
      ++unlisted_[reason_for(line.defect)];
      return;
    }
    examples_.push_back(line);
    examples_.back().text = example_texts_.emplace_back(shorten(line.text, 1_KiB));
  }

  Inlet* full_inlet() const { return full_; }
  bool is_too_large() const {
    const std::size_t limit = listener_.config().max_request_bytes();
    return std::ranges::any_of(parts_, [&](const Part& part) { return part.bytes > limit; });
  }
  bool has_good_lines() const { return routed_ + filtered_ > 0; }
  bool has_bad_lines() const { return !examples_.empty(); }
  Reply complaint(bool rest_was_kept) const {
    return Reply::bad_lines(examples_, examples_.size() + total(unlisted_), rest_was_kept);
  }

  void publish(bool sync, Receipt& receipt) {
    for (auto& [inlet, append, bytes] : parts_) {
      const BatchWriter::Settings config = inlet.database().config();
      append.publish(Queue::Append::Origin::received,
                     sync && !config->no_sync ? receipt.expect_fate() : nullptr);
      if (config->spool.sync_before_ack) inlet.database().syncer().after_sync(receipt.expect_sync());
    }
    Meter& meter = listener_.meter();
    meter.count_routed(routed_);
    meter.count_filtered(filtered_);
    for (const BadLine& line : examples_) meter.count_bad(line);
    for (const Reason reason : listener_reasons) {
      if (unlisted_[reason] == 0) continue;
      meter.count_skipped({.reason = reason,
                           .lines = unlisted_[reason],
                           .detail = "more bad lines in the request that held this one",
                           .sample = examples_.back().text,
                           .stretch = 1});
    }
  }

 private:
  struct Part {
    explicit Part(Inlet& to) : inlet(to), append(to.database().queue()) {}

    Inlet& inlet;
    Queue::Append append;
    std::size_t bytes = 0;
  };

  bool join(Inlet& inlet) {
    for (const Part& part : parts_) {
      if (&part.inlet == &inlet) return true;
    }
    inlet.deposit();  // Lines from sockets came first.
    if (inlet.is_full()) full_ = &inlet;
    if (full_ != nullptr) return false;
    parts_.emplace_back(inlet);
    inlet.staged().begin_write();
    return true;
  }

  Listener& listener_;
  Targets targets_;
  std::list<Part> parts_;
  Inlet* full_ = nullptr;
  std::uint64_t routed_ = 0;
  std::uint64_t filtered_ = 0;
  std::vector<BadLine> examples_;
  std::list<std::string> example_texts_;
  SkipCounts unlisted_{};
};

}  // namespace

std::shared_ptr<Receipt> spool_request(Listener& listener, WriteRequest request, std::string_view body) {
  Commons& commons = listener.commons();
  const auto answer = [&](Reply reply) { return std::make_shared<Receipt>(commons.loop, std::move(reply)); };
  const auto refuse = [&](Reply reply) {
    ++listener.meter().counts().http_requests_refused;
    return answer(std::move(reply));
  };

  auto targets = find_targets(listener, request);
  if (Reply* miss = std::get_if<Reply>(&targets)) return refuse(std::move(*miss));

  commons.stamper.set_clock(unix_ns(WallClock::now()));
  commons.stamper.next();
  Stamper one_stamp(commons.stamper.last(), request.precision);
  listener.checker().use({request.precision, listener.config().rules.max_line_bytes}, one_stamp);
  listener.checker().take_suspects();

  Transaction transaction(listener, std::get<Targets>(std::move(targets)));
  try {
    transaction.read(body);
  } catch (const std::system_error& error) {
    return refuse(Reply::error(503, "the spool cannot be written: " + error.code().message()));
  }
  if (Inlet* full = transaction.full_inlet()) {
    return refuse(Reply::error(503, fmt::format("the queue of \"{}\" is full", full->database().name())));
  }
  if (transaction.is_too_large()) {
    return refuse(
        Reply::error(413, "with timestamps and tags, the lines are over twice max_body_bytes; send fewer"));
  }
  if (transaction.has_bad_lines() && (!request.accept_partial || !transaction.has_good_lines())) {
    return refuse(transaction.complaint(false));
  }
  std::shared_ptr<Receipt> receipt =
      answer(transaction.has_bad_lines() ? transaction.complaint(true) : Reply{});
  transaction.publish(request.sync, *receipt);
  listener.meter().count_suspects(listener.checker().take_suspects());
  return receipt;
}

}  // namespace spillway
