#include "ingest/letter_carrier.hpp"

namespace spillway {
namespace {

constexpr std::size_t overflow_bytes = 16_MiB;

// While it is being saved, each letter has a DeadLetter too.
std::size_t bytes_in_batch(const LetterPile& pile) {
  return pile.memory() + pile.letters() * sizeof(DeadLetter);
}

}  // namespace

LetterCarrier::LetterCarrier(Loop& loop, Executor& workers, std::function<void()> room_was_made)
    : loop_(loop),
      workers_(workers),
      room_was_made_(std::move(room_was_made)),
      due_(loop, [this] { hand_over(); }) {}

void LetterCarrier::keep_invalid(const DatabaseLease& database, const BadLine& line) {
  LetterPile& pile = pile_for(database, gathering_);
  if (invalid_bytes_ >= batch_bytes) return pile.add_unkept();
  const std::size_t before = bytes_in_batch(pile);
  pile.add(line);
  invalid_bytes_ += bytes_in_batch(pile) - before;
  schedule();
}

void LetterCarrier::keep(std::vector<LetterPile> piles) {
  for (LetterPile& pile : piles) {
    if (awaited_bytes_ < overflow_bytes) {
      gather(std::move(pile));
    } else {
      pile.count_as_evicted();
    }
  }
  schedule();
}

void LetterCarrier::keep(std::vector<LetterPile> piles, std::function<void()> on_saved) {
  if (piles.empty()) return on_saved();
  for (LetterPile& pile : piles) gather(std::move(pile));
  callers_.push_back(std::move(on_saved));
  schedule();
}

void LetterCarrier::gather(LetterPile pile) {
  awaited_bytes_ += bytes_in_batch(pile);
  // Each pile costs a sync, but copying a large one would hold up the loop.
  if (pile.memory() < batch_bytes) return pile_for(pile.database(), gathering_).append(pile);
  gathering_.push_back(std::move(pile));
}

void LetterCarrier::hurry() {
  gathering_time_ = 0ms;
  due_.cancel();
  schedule();
}

void LetterCarrier::schedule() {
  if (is_saving_ || gathering_.empty()) return;
  if (!callers_.empty() || invalid_bytes_ + awaited_bytes_ >= batch_bytes / 2) return hand_over();
  if (!due_.is_set()) due_.set(Clock::now() + gathering_time_);
}

void LetterCarrier::hand_over() {
  due_.cancel();
  is_saving_ = true;
  invalid_bytes_ = awaited_bytes_ = 0;
  saving_for_ = std::exchange(callers_, {});
  workers_.post([this, piles = std::exchange(gathering_, {})] {
    std::ranges::for_each(piles, &LetterPile::save);
    loop_.post([this] { finish(); });
  });
}

void LetterCarrier::finish() {
  const auto answered = std::exchange(saving_for_, {});
  const bool senders_wait = is_backed_up();
  is_saving_ = false;
  schedule();
  for (const auto& caller : answered) caller();
  if (senders_wait) room_was_made_();
}

}  // namespace spillway
