#include "ingest/intake.hpp"

namespace spillway {
namespace {

void add_once(Targets& targets, Inlet* inlet) {
  if (std::ranges::find(targets, inlet) == targets.end()) targets.push_back(inlet);
}

}  // namespace

Intake::Intake(Listener& listener)
    : listener_(listener), commit_(listener.commons().loop, [this] { commit(); }) {}

void Intake::begin(Input input) {
  input_ = input;
  listener_.commons().stamper.set_clock(unix_ns(WallClock::now()));
}

void Intake::take(const Line& line) {
  const Router& router = listener_.router();
  const auto targets = router.targets_for(line, router.defaults());
  if (targets.empty()) {
    ++filtered_;
    return;
  }
  listener_.meter().count_routed(1);
  for (Inlet* inlet : targets) {
    Outlet& outlet = outlet_for(inlet);
    if (!outlet.shedding) {
      router.write(line, inlet->staged());
    } else if (outlet.shed++ == 0) {
      shed_sample_.assign(line.body).append(1, ' ').append(line.time);
    }
  }
}

inline Intake::Outlet& Intake::outlet_for(Inlet* inlet) {
  for (Outlet& outlet : outlets_) {
    if (outlet.inlet == inlet) return outlet;
  }
  return open_outlet(inlet);
}

Intake::Outlet& Intake::open_outlet(Inlet* inlet) {
  if (input_ != Input::stream) inlet->staged().begin_write();
  return outlets_.emplace_back(Outlet{inlet, input_ == Input::datagram_or_shed && inlet->is_full()});
}

void Intake::end(Targets& footprint) {
  for (const auto& [inlet, shedding, shed] : outlets_) {
    if (input_ != Input::stream) inlet->staged().end_write();
    if (shedding) inlet->database().queue().count_overflow(shed, shed_sample_);
    inlet->deposit_if_due();
    add_once(uncommitted_, inlet);
    add_once(footprint, inlet);
  }
  outlets_.clear();
  if (!commit_.is_set()) commit_.set_soon();
}

bool Intake::must_wait(const Targets& footprint, bool stopping) const {
  const Router& router = listener_.router();
  return std::ranges::any_of(router.reachable(), [&](Inlet* inlet) {
    if (!inlet->is_full()) return false;
    if (stopping || (router.has_routes() && footprint.empty())) return inlet->is_overfull();
    return !router.has_routes() || std::ranges::count(footprint, inlet) > 0;
  });
}

std::size_t Intake::room() const {
  std::size_t room = SIZE_MAX;
  for (const Inlet* inlet : listener_.router().reachable()) {
    if (!inlet->is_full()) room = std::min(room, inlet->room());
  }
  return room;
}

void Intake::commit() {
  for (Inlet* inlet : uncommitted_) inlet->deposit();
  uncommitted_.clear();
  Meter& meter = listener_.meter();
  meter.count_filtered(std::exchange(filtered_, 0));
  meter.count_suspects(listener_.checker().take_suspects());
  meter.publish();
}

}  // namespace spillway
