#include "interpreter/cost/accounts.hpp"

#include <fmt/core.h>

#include "interpreter/cost/parameters.hpp"
#include "interpreter/graph/conclusions.hpp"
#include "interpreter/values/arithmetic.hpp"

namespace dimly::detail {
namespace {

using Gap = Accounts::Gap;

constexpr std::string_view kTooLarge = "it is too large to write down";

/// Whether it has a size that may be another on each trip, other than the trip's number.
bool differs_by_trip(const Expr& expr, const Effort& loop) {
  return expr.summary.newest_invented > loop.number;
}

/// Whether an expression or a type has a size that inference lost.
template <typename Sizes>
bool has_lost_size(const Sizes& sizes) {
  bool found = false;
  const auto visit = [&](const Atom& symbol) { found |= symbol.source == Atom::Source::Lost; };
  for_each_symbol(sizes, visit);
  return found;
}

std::string_view why_no_bytes(Value value) {
  if (!value.is(Value::Kind::Tensor)) return "its type is not resolved";
  const Tensor& tensor = value.tensor->innermost();
  if (tensor.dtype != ScalarType::Undefined && stored_bits(tensor.dtype) == 0) {
    return "its elements have no fixed size";
  }
  if (value.tensor->is_container()) return "the sizes of its items are not known";
  const bool is_resolved =
      tensor.dtype != ScalarType::Undefined && tensor.shape.is_list() && !has_lost_size(value);
  return is_resolved ? kTooLarge : "its type is not resolved";
}

}  // namespace

/// The bytes that are live as the nodes of one body run.
class Accounts::Memory {
 public:
  Memory(Accounts& accounts, std::size_t nodes)
      : accounts_(accounts),
        algebra_(accounts.algebra_),
        live_(algebra_.number(0)),
        endings_(std::max<std::size_t>(nodes, 1)) {}

  void allocate(ValueId id, TypeRef type) {
    if (id == kNoId || accounts_.program_.values[id].is_number) return;
    if (parameter_type(accounts_.replay_.findings, id) != nullptr) return;
    const Expr* bytes = accounts_.bytes_of(type, id, Gap::PeakBytes).sum;
    const Expr* more = algebra_.add(live_, bytes);
    if (more == nullptr && bytes != nullptr) {
      accounts_.lack(Gap::PeakBytes, "the sum", kTooLarge);
    }
    if (more == nullptr) ++uncounted_;
    if (more != nullptr) live_ = more;
    const std::uint32_t last = accounts_.last_uses_[id];
    if (last != kNoId) endings_[last].push_back(more != nullptr ? bytes : nullptr);
  }

  void free_after(std::size_t place) {
    for (const Expr* bytes : endings_[place]) {
      const Expr* less = algebra_.subtract(live_, bytes);
      if (bytes == nullptr) --uncounted_;
      if (less != nullptr) live_ = less;
    }
  }

  /// Puts the peaks of a subgraph on top of what is live.
  Tally raised(Tally tally) const {
    for (auto& [op, share] : tally) {
      for (const Expr*& peak : share.peaks) peak = algebra_.add(peak, live_);
      const bool overflows = std::erase(share.peaks, nullptr) != 0;
      if (overflows) accounts_.lack(Gap::PeakBytes, "the sum", kTooLarge);
      share.has_all_peaks &= uncounted_ == 0 && !overflows;
    }
    return tally;
  }

  void measure(Share& share) const {
    share.peaks.push_back(live_);
    share.has_all_peaks &= uncounted_ == 0;
  }

 private:
  Accounts& accounts_;
  Algebra& algebra_;
  const Expr* live_;
  /// How many live tensors are missing from that.
  std::size_t uncounted_ = 0;
  /// By place: the bytes of each tensor that ends there, or null for one that is missing.
  std::vector<Exprs> endings_;
};

Accounts::Accounts(Replay& replay)
    : aside(replay.program),
      has_run(replay.program.nodes.size()),
      replay_(replay),
      program_(replay.program),
      algebra_(replay.algebra),
      ranking_(replay.algebra, replay.facts),
      last_uses_(last_uses(replay.program, aside)) {}

// Bodies and nodes

Tally Accounts::main_graph(const NodeVisitor& visit) {
  return of_run(replay_.ledger.runs.back(), visit);
}

/// The inputs of any other body are its caller's to count. Its outputs become those of the caller's
/// node, so those are allocated only once it has run.
Tally Accounts::of_run(const Ledger::Run& run, const NodeVisitor& visit) {
  const Program::Body& body = program_.bodies[run.body];
  Memory memory(*this, body.nodes.size());
  Tally total;
  if (run.body == kMainBody) {
    for (const ValueId input : body.inputs) {
      memory.allocate(input, replay_.walker.values[input]);
      replay_.count_work();
    }
    if (body.nodes.empty()) memory.measure(total[""]);
  }
  auto type = run.outputs.begin();
  for (std::size_t place = 0; place < body.nodes.size(); ++place) {
    const NodeId node = body.nodes[place];
    if (aside.has_node(node)) {
      type += program_.nodes[node].output_count;
      continue;
    }
    const Effort* effort = run.efforts[place];
    if (visit && is_plain_call(effort, node)) {
      const auto inside = [&](NodeId id, Tally own) { visit(id, memory.raised(std::move(own))); };
      merge(total, memory.raised(of_run(replay_.ledger.runs[effort->number], inside)));
      effort = nullptr;
    }
    Tally own = memory.raised(of_node(node, effort));
    for (const ValueId id : program_.outputs_of(program_.nodes[node])) memory.allocate(id, *type++);
    memory.measure(own[op_of(node)]);
    memory.free_after(place);
    if (visit) visit(node, own);
    merge(total, own);
    replay_.count_work();
  }
  for (auto& [op, share] : total) ranking_.prune(share.peaks);
  return total;
}

/// Whether the node does no more than run a subgraph of its own once.
bool Accounts::is_plain_call(const Effort* effort, NodeId node) const {
  return effort != nullptr && effort->kind == Effort::Kind::Call &&
         program_.bodies[replay_.ledger.runs[effort->number].body].owner == node;
}

Tally Accounts::of_node(NodeId node, const Effort* effort) {
  has_run[node] = true;
  if (effort != &Ledger::kNotRun) return of_effort(effort, node);
  const BoundOp* op = replay_.walker.ops.find(program_.nodes[node].op);
  const bool lacks_rule = op != nullptr && !op->rule && !op->error && op->function == kNoId;
  return {{op_of(node), {lack_at(Gap::Flops, node, lacks_rule ? "it has no rule" : "it failed")}}};
}

Tally Accounts::of_effort(const Effort* effort, NodeId node) {
  if (effort == nullptr) return {};
  switch (effort->kind) {
    case Effort::Kind::Flops: {
      const Expr* flops = resolved(effort->amount);
      const char* reason = effort->amount != nullptr ? "a size that it needs is not resolved"
                                                     : "its rule cannot tell from these inputs";
      return {{op_of(node), {flops != nullptr ? Count{flops} : lack_at(Gap::Flops, node, reason)}}};
    }
    case Effort::Kind::Call:
      return of_call(effort->number);
    case Effort::Kind::Either: {
      Tally first = of_effort(effort->parts[0], node);
      return dearer(std::move(first), of_effort(effort->parts[1], node), node);
    }
    case Effort::Kind::Repeated:
      return repeated(*effort, node);
    default:
      Tally total;
      for (const Effort* part : effort->parts) merge(total, of_effort(part, node));
      return total;
  }
}

/// A walk reuses the result of a call, so calls can lie deeper here than they ever did there.
const Tally& Accounts::of_call(std::uint32_t run) {
  if (const auto known = calls_.find(run); known != calls_.end()) return known->second;
  const std::size_t limit = replay_.walker.evaluator.limits.graph_nesting;
  if (++depth_ > limit) {
    fail_limit("subgraphs and functions inside one another", "graph_nesting", limit);
  }
  Tally tally = of_run(replay_.ledger.runs[run], {});
  --depth_;
  return calls_[run] = std::move(tally);
}

void Accounts::merge(Tally& total, const Tally& more) {
  for (const auto& [op, share] : more) {
    Share& sum = total[op];
    add(sum.flops, share.flops, Gap::Flops);
    sum.peaks.insert(sum.peaks.end(), share.peaks.begin(), share.peaks.end());
    sum.has_all_peaks &= share.has_all_peaks;
  }
}

// Branches and loops

/// Where it depends on the sizes which way is the dearer, the node itself is charged.
Tally Accounts::dearer(Tally one, Tally other, NodeId node) {
  const auto sum_of = [&](const Tally& way) {
    const Expr* sum = flops_of(way).sum;
    return sum != nullptr ? sum : algebra_.number(0);
  };
  const Exprs sums = {sum_of(one), sum_of(other)};
  const Expr* most = ranking_.larger(sums[0], sums[1]);
  const bool is_first = most == sums[0];
  const bool is_second = most == sums[1] && !is_first;
  for (auto& [op, share] : one) share.flops.sum = is_first ? share.flops.sum : nullptr;
  for (auto& [op, share] : other) share.flops.sum = is_second ? share.flops.sum : nullptr;
  merge(one, other);
  if (is_first || is_second) return one;
  const Count own = most != nullptr ? Count{most} : lack_at(Gap::Flops, node, kTooLarge);
  add(one[op_of(node)].flops, own, Gap::Flops);
  return one;
}

Tally Accounts::repeated(const Effort& loop, NodeId node) {
  const Expr* times = resolved(loop.amount);
  if (times == algebra_.number(0)) return {};
  const char* reason = times == nullptr ? "the number of its trips is not resolved"
                                        : "no formula covers all of its trips";
  Tally tally = of_effort(loop.parts[0], node);
  for (auto& [op, share] : tally) {
    if (share.flops.sum != nullptr) {
      share.flops.sum = summed_over(loop, times, share.flops.sum);
      if (share.flops.sum == nullptr) share.flops = lack_at(Gap::Flops, node, reason);
    }
    for (const Expr*& peak : share.peaks) peak = highest_over(loop, times, peak);
    if (std::erase(share.peaks, nullptr) == 0) continue;
    lack_at(Gap::PeakBytes, node, reason);
    share.has_all_peaks = false;
  }
  return tally;
}

const Expr* Accounts::change_over(const Atom& trip, const Expr* each) {
  return algebra_.subtract(algebra_.substitute(each, trip, algebra_.shift(trip.self, 1)), each);
}

/// Newton's formula: the sum of `f(i)` for `i < n` is that of `C(n, k+1)` times the `k`th
/// difference of `f` at 0. It ends where a difference is 0 for all `i`, as it is for a polynomial.
const Expr* Accounts::summed_over(const Effort& loop, const Expr* times, const Expr* each) {
  constexpr std::int64_t kHighestDegree = 4;
  if (differs_by_trip(*each, loop)) return nullptr;
  if (loop.trip == nullptr) return algebra_.multiply(times, each);
  const Expr* zero = algebra_.number(0);
  const Expr* sum = zero;
  const Expr* falling = algebra_.number(1);
  for (std::int64_t k = 0, factorial = 1; k <= kHighestDegree && each != zero; ++k) {
    falling = algebra_.multiply(falling, algebra_.shift(times, -k));
    factorial *= k + 1;
    const Expr* choices = algebra_.divide(falling, algebra_.number(factorial));
    sum =
        algebra_.add(sum, algebra_.multiply(choices, algebra_.substitute(each, *loop.trip, zero)));
    each = change_over(*loop.trip, each);
  }
  return each == zero ? sum : nullptr;
}

/// What never shrinks is highest on the last trip, and what never grows on the first.
const Expr* Accounts::highest_over(const Effort& loop, const Expr* times, const Expr* each) {
  if (differs_by_trip(*each, loop)) return nullptr;
  if (loop.trip == nullptr || !mentions(*each, *loop.trip)) return each;
  const Expr* zero = algebra_.number(0);
  const Expr* change = change_over(*loop.trip, each);
  if (replay_.facts.at_least(zero, change)) return algebra_.substitute(each, *loop.trip, zero);
  if (!replay_.facts.at_least(change, zero)) return nullptr;
  const Expr* last = replay_.simplest(algebra_.max(algebra_.shift(times, -1), zero));
  return algebra_.substitute(each, *loop.trip, last);
}

// Tensors

/// Null if inference lost one of its sizes.
const Expr* Accounts::resolved(const Expr* expr) {
  expr = replay_.simplest(expr);
  return expr == nullptr || has_lost_size(*expr) ? nullptr : expr;
}

const Expr* Accounts::elements_in(const Tensor& tensor) {
  if (!tensor.shape.is_list()) return nullptr;
  const Expr* count = algebra_.number(1);
  for (const Value size : tensor.shape.items()) {
    if (size.is_int(0)) return algebra_.number(0);
    count = algebra_.multiply(count, resolved(to_expr(replay_.walker.evaluator, size)));
  }
  return count;
}

/// A handle that is merely passed on takes no memory. What lies behind a new one does.
bool Accounts::makes_handle(ValueId id, TypeRef type) const {
  const auto is_handle = [](TypeRef one) {
    return one != nullptr && one->value.is(Value::Kind::Tensor) &&
           one->value.tensor->dtype == ScalarType::Resource;
  };
  const NodeId producer = program_.values[id].producer;
  if (!is_handle(type) || producer == kNoId) return false;
  return std::ranges::none_of(program_.inputs_of(program_.nodes[producer]), [&](ValueId input) {
    return input != kNoId && is_handle(replay_.walker.values[input]);
  });
}

const Expr* Accounts::bytes_in_items(const Parts& parts) {
  if (parts.items.is_list()) return bytes_in(parts.items);
  const auto times = [&](Value count, Value item) {
    if (count.is_int(0)) return algebra_.number(0);
    return algebra_.multiply(resolved(to_expr(replay_.walker.evaluator, count)), bytes_in(item));
  };
  if (!parts.runs.is_list()) return times(parts.length, parts.inner);
  const Expr* sum = algebra_.number(0);
  for (std::size_t at = 0; at < parts.runs.size; ++at) {
    sum = algebra_.add(sum, times(parts.counts.first[at], parts.runs.first[at]));
  }
  return sum;
}

const Expr* Accounts::bytes_in(Value value) {
  if (value.is_none()) return algebra_.number(0);
  if (value.is_list()) {
    const Expr* sum = algebra_.number(0);
    for (const Value item : value.items()) sum = algebra_.add(sum, bytes_in(item));
    return sum;
  }
  if (value.is(Value::Kind::String)) return algebra_.number(value.size);
  if (!value.is(Value::Kind::Tensor)) return nullptr;
  const Tensor& tensor = *value.tensor;
  if (tensor.form == Type::Kind::Optional) return bytes_in(tensor.parts->inner);
  if (tensor.form == Type::Kind::Sequence || tensor.form == Type::Kind::List) {
    return bytes_in_items(*tensor.parts);
  }
  if (tensor.is_container()) return nullptr;
  if (tensor.dtype == ScalarType::Resource) return algebra_.number(0);
  if (tensor.dtype == ScalarType::String && tensor.contents != nullptr) {
    return bytes_in(tensor.contents->flat);
  }
  const int bits = stored_bits(tensor.dtype);
  if (bits == 0) return nullptr;
  if (bits % 8 == 0) return algebra_.scale(elements_in(tensor), bits / 8);
  return algebra_.divide(algebra_.scale(elements_in(tensor), bits, 7), algebra_.number(8));
}

Count Accounts::bytes_of(TypeRef type, ValueId id, Gap kind) {
  if (type == nullptr) type = replay_.walker.types.unknown();
  if (kind == Gap::PeakBytes && makes_handle(id, type)) {
    return lack_of(kind, id, "it is a handle to tensors of unknown size");
  }
  const auto [entry, is_new] = bytes_.try_emplace(type);
  if (is_new) entry->second = bytes_in(type->value);
  if (entry->second != nullptr) return {entry->second};
  return lack_of(kind, id, why_no_bytes(type->value));
}

Count Accounts::bytes_of(const Type& type, ValueId id) {
  return bytes_of(replay_.walker.types.import(type), id, Gap::Parameters);
}

Count Accounts::elements_of(const Type& type, ValueId id) {
  const TypeRef stored = replay_.walker.types.import(type);
  const bool is_tensor = stored != nullptr && stored->value.is(Value::Kind::Tensor);
  if (const Expr* count = is_tensor ? elements_in(*stored->value.tensor) : nullptr) return {count};
  return lack_of(Gap::Parameters, id, "its type is not resolved");
}

// Totals

void Accounts::add(Count& total, Count more, Gap kind) {
  total.is_complete &= more.is_complete;
  if (more.sum == nullptr) return;
  if (const Expr* sum = total.sum == nullptr ? more.sum : algebra_.add(total.sum, more.sum)) {
    total.sum = sum;
  } else {
    add(total, lack(kind, "the sum", kTooLarge), kind);
  }
}

Count Accounts::flops_of(const Tally& tally) {
  Count total;
  for (const auto& [op, share] : tally) add(total, share.flops, Gap::Flops);
  return total;
}

Count Accounts::peak_of(const Share& share) {
  if (share.peaks.empty()) return {nullptr, share.has_all_peaks};
  if (const Expr* peak = ranking_.formula_of_largest(share.peaks))
    return {peak, share.has_all_peaks};
  lack(Gap::PeakBytes, "the maximum", "too many nodes may be the highest; give the sizes values");
  return {share.peaks.back(), false};
}

Count Accounts::peak_of(const Tally& tally) {
  Share all;
  for (const auto& [op, share] : tally) {
    all.peaks.insert(all.peaks.end(), share.peaks.begin(), share.peaks.end());
    all.has_all_peaks &= share.has_all_peaks;
  }
  return peak_of(all);
}

std::string_view Accounts::op_of(NodeId node) const {
  return program_.ops[program_.nodes[node].op].reference.name;
}

Count Accounts::lack(Gap kind, std::string subject, std::string_view reason) {
  if (named_.emplace(kind, subject).second) {
    uncounted.push_back({kind, std::move(subject), std::string(reason)});
  }
  return {nullptr, false};
}

Count Accounts::lack_at(Gap kind, NodeId node, std::string_view reason) {
  return lack(kind, fmt::format("node '{}' ({})", program_.path(node), op_of(node)), reason);
}

Count Accounts::lack_of(Gap kind, ValueId id, std::string_view reason) {
  return lack(kind, fmt::format("tensor '{}'", program_.values[id].name), reason);
}

}  // namespace dimly::detail
