#include "chaos/account.hpp"

#include <algorithm>

namespace spillway::test::chaos {
namespace {

std::int64_t excess(std::int64_t amount, std::int64_t over) {
  return std::max<std::int64_t>(amount - over, 0);
}

}  // namespace

void Account::add_stored(bool for_the_first_time) {
  ++life_.stored;
  if (for_the_first_time) ++ever_stored_;
}

void Account::end_life(Ending ending) {
  if (life_.latest) {
    const Counters& last = *life_.latest;
    uncounted_ = inherited() + (ending == Ending::stopped ? excess(life_.stored, last.delivered) : 0);
    expired_ += last.expired;
    expired_unobserved_ += excess(left_, last.recovered);
    left_ = last.pending + excess(life_.offered, last.received);
  }
  life_ = {};
}

std::int64_t Account::inherited() const {
  return life_.latest ? std::min(uncounted_, life_.latest->recovered) : 0;
}

}  // namespace spillway::test::chaos
