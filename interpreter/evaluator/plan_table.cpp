#include "interpreter/evaluator/plan_table.hpp"

#include <bit>

#include "interpreter/evaluator/evaluator.hpp"
#include "interpreter/evaluator/planner/planning.hpp"

namespace dimly::detail {
namespace {

constexpr std::size_t kMostPlannedInputs = 24;
constexpr std::size_t kMostEntries = 256;
/// An op that runs this often gets entries, and an entry that is met this often gets a plan.
constexpr std::uint32_t kRunsBeforeEntries = 2;
constexpr std::uint32_t kRunsBeforePlan = 6;

/// Plans only save time, so past this much memory in the whole process there are no more.
constexpr std::size_t kMostBytesInPlans = std::size_t{64} << 20;
std::atomic<std::size_t> bytes_in_plans = 0;

void describe_contents(const Tensor& tensor, InputForm& form) {
  constexpr std::size_t kMostShown = 16;
  constexpr std::int64_t kLargestAxis = 7;
  const auto [layout, flat] = *tensor.contents;
  if (layout.size > form.layout.size() || flat.size > kMostShown ||
      (flat.size == 0 && layout.size > 1)) {
    form.traits |= InputForm::HidesContents;
    return;
  }
  bool fits = tensor.shape.is_list() && tensor.shape.size == layout.size;
  for (std::size_t axis = 0; axis < layout.size; ++axis) {
    form.layout[axis] = static_cast<std::uint8_t>(layout.first[axis].integer);
    fits = fits && tensor.shape.first[axis].is_int(layout.first[axis].integer);
  }
  form.layout_rank = static_cast<std::uint8_t>(layout.size);
  form.traits |= InputForm::ShowsContents | (fits ? InputForm::FitsContents : 0);
  const Value only = flat.size == 1 ? flat.first[0] : Value();
  if (only.is_int() && only.integer >= -kLargestAxis && only.integer <= kLargestAxis) {
    form.axis = static_cast<std::int8_t>(only.integer);
  }
}

DIMLY_ALWAYS_INLINE inline InputForm form_of(Value input, std::size_t position) {
  constexpr std::uint32_t kHighestRank = 16;
  if (input.is_none()) return {.traits = InputForm::IsAbsent};
  const Tensor& tensor = *input.tensor;
  const Value shape = tensor.shape;
  InputForm form{
      .traits = static_cast<std::uint8_t>((shape.is_list() ? 0 : InputForm::IsUnranked) |
                                          (shape.source != 0 ? InputForm::HasOrigin : 0) |
                                          (tensor.parts != nullptr ? InputForm::HasParts : 0) |
                                          (tensor.outline != nullptr ? InputForm::HasOutline : 0)),
      .dtype = tensor.dtype,
      .rank = static_cast<std::uint8_t>(shape.size),
      .is_unplanned = tensor.is_container() || (shape.is_list() && shape.size > kHighestRank) ||
                      (shape.source != 0 && shape.source != position + 1)};
  if (tensor.contents != nullptr) describe_contents(tensor, form);
  return form;
}

std::uint64_t bits_of(InputForm form) { return std::bit_cast<std::uint64_t>(form); }

}  // namespace

PlanTable::~PlanTable() {
  if (bytes_ != 0) bytes_in_plans -= bytes_;
}

inline PlanTable::Entry* PlanTable::entry_for(std::uint64_t hash, std::span<const InputForm> forms,
                                              bool in_graph) const {
  Entry* entry = buckets_[hash % kBuckets].load(std::memory_order_acquire);
  while (entry != nullptr && !(entry->hash == hash && entry->in_graph == in_graph &&
                               std::ranges::equal(entry->forms, forms, {}, bits_of, bits_of))) {
    entry = entry->next;
  }
  return entry;
}

const Plan* PlanTable::find(const Evaluator& evaluator) {
  const std::span<const Value> inputs = evaluator.active.inputs;
  if (inputs.size() > kMostPlannedInputs) return nullptr;
  if (runs_.load(std::memory_order_relaxed) < kRunsBeforeEntries) {
    runs_.fetch_add(1, std::memory_order_relaxed);
    return nullptr;
  }
  alignas(std::uint64_t) std::array<std::byte, kMostPlannedInputs * sizeof(InputForm)> room;
  const std::span forms(reinterpret_cast<InputForm*>(room.data()), inputs.size());
  std::uint64_t hash = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    forms[at] = form_of(inputs[at], at);
    hash = mix_hash(hash + 1, bits_of(forms[at]));
  }
  if (const Entry* entry = entry_for(hash, forms, evaluator.host != nullptr)) {
    const Plan* plan = entry->plan.load(std::memory_order_acquire);
    if (plan != nullptr || entry->runs.load(std::memory_order_relaxed) > kRunsBeforePlan) return plan;
  }
  return note_run(evaluator, hash, forms);
}

const Plan* PlanTable::note_run(const Evaluator& evaluator, std::uint64_t hash,
                                std::span<const InputForm> forms) {
  // Whoever finds another thread at work here runs the tree meanwhile.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || bytes_in_plans.load(std::memory_order_relaxed) > kMostBytesInPlans) return nullptr;
  const bool in_graph = evaluator.host != nullptr;
  Entry* entry = entry_for(hash, forms, in_graph);
  if (entry == nullptr && entries_ == kMostEntries) return nullptr;
  if (entry == nullptr) {
    std::atomic<Entry*>& bucket = buckets_[hash % kBuckets];
    entry = new (arena_.allocate<Entry>(1)) Entry{hash, arena_.copy(forms), in_graph, bucket};
    bucket.store(entry, std::memory_order_release);
    ++entries_;
  }
  const bool is_due = entry->runs++ == kRunsBeforePlan;
  if (is_due) entry->plan.store(make_plan(evaluator, forms, arena_), std::memory_order_release);
  const std::size_t grown = arena_.capacity() - bytes_;
  if (grown != 0) bytes_in_plans += grown;
  bytes_ += grown;
  return entry->plan;
}

}  // namespace dimly::detail
