#include "interpreter/evaluator/plan_table.hpp"

#include "interpreter/evaluator/evaluator.hpp"
#include "interpreter/evaluator/planner/planning.hpp"

namespace dimly::detail {
namespace {

constexpr std::size_t kMostPlannedInputs = 24;
/// For one op.
constexpr std::size_t kMostForms = 256;
constexpr std::size_t kRunsBeforePlan = 7;

/// Plans only save time, so past this much memory in the whole process there are no more.
constexpr std::size_t kMostBytesInPlans = std::size_t{64} << 20;
std::atomic<std::size_t> bytes_in_plans = 0;

/// A plan lies in one piece, and most fit in a few lines of the cache.
void expect_code(const Plan* plan) {
  constexpr std::uintptr_t kLine = 64;
  for (std::uintptr_t line = 1; line <= 4; ++line) {
    prefetch(reinterpret_cast<const char*>(plan) + line * kLine);
  }
}

}  // namespace

PlanTable::~PlanTable() {
  if (bytes_ != 0) bytes_in_plans -= bytes_;
}

const Plan* PlanTable::find(const Evaluator& evaluator) {
  const std::span<const Value> inputs = evaluator.active.inputs;
  if (inputs.size() > kMostPlannedInputs) return nullptr;
  std::array<InputForm, kMostPlannedInputs> room;
  const std::span forms = std::span(room).first(inputs.size());
  const bool in_graph = evaluator.host != nullptr;
  std::uint64_t hash = in_graph ? 1 : 2;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    forms[at] = InputForm(inputs[at], at);
    hash = mix_hash(hash, forms[at].bits());
  }
  const std::size_t mask = mask_.load(std::memory_order_acquire);
  const Slot* slots = slots_.load(std::memory_order_acquire);
  // Under an old mask, all the slots that it reaches may be taken.
  for (std::size_t tried = 0; tried < mask; ++tried) {
    const Slot& slot = slots[(hash + tried) & mask];
    const Plan* plan = slot.plan.load(std::memory_order_acquire);
    if (plan == nullptr) break;
    expect_code(plan);
    if (slot.hash == hash && plan->in_graph == in_graph && std::ranges::equal(plan->forms, forms)) {
      return plan->code.empty() ? nullptr : plan;
    }
  }
  note_run(evaluator, hash, forms);
  return nullptr;
}

void PlanTable::note_run(const Evaluator& evaluator, std::uint64_t hash,
                         std::span<const InputForm> forms) {
  // An op that runs once allocates nothing, and a thread never waits for another's planning.
  if (!has_run_.exchange(true, std::memory_order_relaxed)) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || bytes_in_plans.load(std::memory_order_relaxed) > kMostBytesInPlans) return;
  auto seen = std::ranges::find(sightings_, hash, &Sighting::hash);
  if (seen == sightings_.end()) {
    if (sightings_.size() == kMostForms) return;
    seen = sightings_.insert(seen, {hash, 0});
  }
  if (++seen->runs != kRunsBeforePlan) return;
  publish(hash, make_plan(evaluator, forms, arena_));
  const std::size_t grown = arena_.capacity() - bytes_;
  bytes_ += grown;
  bytes_in_plans += grown;
}

void PlanTable::publish(std::uint64_t hash, const Plan* plan) {
  const auto place = [](std::span<Slot> slots, std::uint64_t key, const Plan* value) {
    std::size_t at = key % slots.size();
    while (slots[at].plan != nullptr) at = (at + 1) % slots.size();
    slots[at].hash = key;
    slots[at].plan = value;
  };
  std::span<Slot> slots(slots_.load(), plans_ != 0 ? mask_ + 1 : 0);
  if (2 * ++plans_ > slots.size()) {
    const std::size_t count = std::max<std::size_t>(4, 2 * slots.size());
    const std::span<Slot> old = std::exchange(slots, {arena_.allocate<Slot>(count), count});
    std::uninitialized_default_construct(slots.begin(), slots.end());
    for (const Slot& slot : old) {
      if (slot.plan != nullptr) place(slots, slot.hash, slot.plan);
    }
    slots_ = slots.data();
    mask_ = static_cast<std::uint32_t>(count - 1);
  }
  place(slots, hash, plan);
}

}  // namespace dimly::detail
