// Infers a program, and gathers the findings.
#include <fmt/format.h>

#include "interpreter/graph/annotations.hpp"
#include "interpreter/graph/conclusions.hpp"
#include "interpreter/graph/emptiness.hpp"
#include "interpreter/graph/settling.hpp"
#include "interpreter/graph/size_names.hpp"
#include "interpreter/graph/valid_sizes.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/symbolic/constraints.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/values/contents.hpp"
#include "interpreter/values/exchange.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Status = ValueView::Status;

/// The items of a sequence may differ, which is no failure of inference. It can be the doing of
/// data only in a graph where data decides some size.
Status status_without_symbols(Value value, bool has_data_sizes) {
  if (!value.is(Value::Kind::Tensor)) return Status::Resolved;
  if (is_packed_list(value) && value.tensor->parts->items.is_list()) {
    Status worst = Status::Resolved;
    for (const Value item : value.tensor->parts->items.items()) {
      worst = std::max(worst, status_without_symbols(item, has_data_sizes));
    }
    return worst;
  }
  const Tensor& tensor = value.tensor->innermost();
  if (tensor.dtype == ScalarType::Undefined) return Status::Unresolved;
  if (value.tensor->form == Type::Kind::Sequence && value.tensor->parts->length.is_int(0))
    return Status::Resolved;
  if (!tensor.shape.is_list()) return Status::Unresolved;
  const bool varies = std::ranges::any_of(tensor.shape.items(), &Value::is_unknown);
  return varies && has_data_sizes ? Status::DataDependent : Status::Resolved;
}

/// As `export_type`, but a symbolic size is as short as the constraints allow, and one that many
/// shapes share is printed only once.
class Exporter {
 public:
  Exporter(Algebra& algebra, const Validity& validity)
      : surely_(algebra, validity.sure_sizes), as_assumed_(algebra, validity.assumed_sizes) {}

  Type type(Value value) {
    if (!value.is(Value::Kind::Tensor)) return export_type(value);
    Tensor rest = *value.tensor;
    const Value shape = std::exchange(rest.shape, {});
    const Elements* sizes = holds_sizes(rest) ? std::exchange(rest.contents, nullptr) : nullptr;
    Type type = export_type(Value::of(&rest));
    type.has_rank = shape.is_list();
    if (type.has_rank) append(shape, type.dims);
    if (sizes == nullptr) return type;
    type.contents.emplace();
    for (const Value size : sizes->shape.items()) type.contents->shape.push_back(size.integer);
    append(sizes->flat, type.contents->elements);
    return type;
  }

 private:
  static bool holds_sizes(const Tensor& tensor) {
    return tensor.contents != nullptr &&
           std::ranges::all_of(tensor.contents->flat.items(), &Value::is_size);
  }

  template <typename Item>
  void append(Value sizes, std::vector<Item>& items) {
    items.reserve(sizes.size);
    for (const Value size : sizes.items()) items.emplace_back(dim(size));
  }

  Dim dim(Value size) {
    if (!size.is(Value::Kind::Symbolic)) return size.is_int() ? Dim(size.integer) : Dim();
    if (size.expr->id >= places_.size()) places_.resize(2 * std::size_t{size.expr->id} + 1);
    std::uint32_t& place = places_[size.expr->id];
    if (place == 0) {
      dims_.push_back(DimAccess::from_expr(shortened(size.expr)));
      place = static_cast<std::uint32_t>(dims_.size());
    }
    return dims_[place - 1];
  }

  /// A size that is easy to read is left true beyond the assumptions too.
  const Expr* shortened(const Expr* size) {
    constexpr std::size_t kEasyToRead = 10;
    const Expr* sure = surely_.shorten(size);
    return sure->summary.size <= kEasyToRead ? sure : as_assumed_.shorten(sure);
  }

  Shortener surely_;
  Shortener as_assumed_;
  std::vector<Dim> dims_;
  /// By the id of an expression: one more than its place in `dims_`, or 0.
  std::vector<std::uint32_t> places_;
};

class EntryMaker {
 public:
  EntryMaker(Walker& walker, const Inputs& inputs, const Validity& validity)
      : walker_(walker),
        inputs_(inputs),
        invented_(walker.evaluator.algebra.invented_symbols()),
        has_data_sizes_(std::ranges::count(invented_, Atom::Source::Data, &Atom::source) != 0),
        exporter_(walker.evaluator.algebra, validity) {}

  Findings::Entry make(Value value) {
    using enum Findings::Entry::Knowledge;
    Findings::Entry entry{exporter_.type(value), status_without_symbols(value, has_data_sizes_)};
    const auto visit = [&](const Atom& symbol) { judge(symbol, entry); };
    for_each_symbol(value, visit);
    if (value.is(Value::Kind::Tensor)) {
      entry.elements = has_all_contents(*value.tensor) ? All : value.tensor->is_lost ? Lost : Data;
    }
    return entry;
  }

 private:
  bool is_of_inputs(const Atom& symbol) {
    if (symbol.id >= is_of_inputs_.size()) is_of_inputs_.resize(2 * std::size_t{symbol.id} + 1);
    if (!is_of_inputs_[symbol.id]) is_of_inputs_[symbol.id] = inputs_.symbols.contains(symbol.name);
    return is_of_inputs_[symbol.id];
  }

  void judge(const Atom& symbol, Findings::Entry& entry) {
    if (symbol.source == Atom::Source::Lost) {
      const std::size_t place = symbol.identity - invented_.front()->identity;
      if (entry.lost_symbols.empty() && place < walker_.inventors.size()) {
        entry.lost_at = walker_.inventors[place];
      }
      entry.status = Status::Unresolved;
      entry.lost_symbols.emplace_back(symbol.name);
    }
    // A name that no input has comes from the annotation of an op without a rule.
    const bool is_declared = symbol.identity == 0 && !is_of_inputs(symbol);
    if (entry.status == Status::Resolved && (symbol.source == Atom::Source::Data || is_declared)) {
      entry.status = Status::DataDependent;
    }
  }

  const Walker& walker_;
  const Inputs& inputs_;
  std::span<const Atom* const> invented_;
  bool has_data_sizes_;
  Exporter exporter_;
  /// By id: the symbols that were found among those of the inputs.
  std::vector<bool> is_of_inputs_;
};

/// A walk whose types have their last form, and the sizes for which they hold.
struct Settled {
  Settled(std::unique_ptr<Walker> walked, const Program& program, const Inputs& inputs)
      : walker(std::move(walked)) {
    for (TypeRef& type : std::span(walker->values).first(program.own_values)) {
      type = type == nullptr ? nullptr : walker->types.current(type);
    }
    renamings = name_invented_symbols(*walker, program, inputs);
    validity = validity_of(walker->evaluator.facts, walker->evaluator.algebra);
  }

  std::unique_ptr<Walker> walker;
  Renamings renamings;
  Validity validity;
};

void gather_types(Walker& walker, const Inputs& inputs, const Validity& validity,
                  Findings& findings) {
  const Program& program = *findings.program;
  const std::span<TypeRef> types = std::span(walker.values).first(program.own_values);
  EntryMaker maker(walker, inputs, validity);
  std::vector<std::uint32_t> entries(walker.types.size());
  findings.entries.reserve(std::min(entries.size(), types.size()) + 1);
  findings.entries.push_back({{}, Status::Unreached});
  findings.values.resize(types.size());
  for (ValueId id = 0; id < types.size(); ++id) {
    if (types[id] == nullptr) continue;
    std::uint32_t& entry = entries[types[id]->id];
    if (entry == 0) {
      entry = static_cast<std::uint32_t>(findings.entries.size());
      findings.entries.push_back(maker.make(types[id]->value));
    }
    const bool is_idle =
        id >= program.first_aside && findings.entries[entry].status == Status::Unresolved;
    findings.values[id].entry = is_idle ? 0 : entry;
  }
  for (std::size_t at = 0; at < inputs.changed.size(); ++at) {
    findings.values[program.main().inputs[at]].outdated = inputs.changed[at];
  }
}

void gather_places(Walker& walker, Findings& findings) {
  const Program& program = *findings.program;
  for (BodyId body = 0; body < program.bodies.size(); ++body) {
    findings.scopes.push_back(program.scope(body));
    walker.budget.count_excess({.bytes = findings.scopes.back().size()}, {.bytes = 256});
  }
  findings.rules.resize(program.ops.size());
  for (OpId id = 0; id < program.ops.size(); ++id) {
    const BoundOp* op = walker.ops.find(id);
    if (op != nullptr && op->rule) findings.rules[id] = OpAccess::binding(*op->rule).rule->head;
  }
}

std::shared_ptr<Findings> infer(const Registry& registry,
                                const std::shared_ptr<const Program>& program,
                                const GraphOptions& options) {
  Inputs inputs = prepare_inputs(*program, options);
  Settled settled(settled_walk(registry, *program, inputs, options.profile), *program, inputs);
  if (settled.validity.is_contradictory && !settled.walker->log.has_rejections()) {
    settled = {reconciled_walk(registry, *program, inputs, options.profile, *settled.walker),
               *program, inputs};
  }
  const auto& [walked, renamings, validity] = settled;
  Walker& walker = *walked;

  auto findings = std::make_shared<Findings>();
  findings->program = program;
  findings->registry = registry;
  findings->inputs = inputs;
  findings->inputs.should_stop = {};
  Facts& facts = walker.evaluator.facts;
  gather_types(walker, inputs, validity, *findings);
  gather_places(walker, *findings);
  findings->lacked = std::move(walker.lacked);
  findings->times = std::move(walker.times);
  findings->constraints = texts_of(validity.constraints);
  findings->assumptions = facts.assumption_texts(validity.assumptions);
  warn_of_emptiness(walker, *program);
  walker.log.report(*findings);
  if (walker.unmet != nullptr) {
    findings->problems.push_back(
        {Problem::Kind::BrokenConstraint,
         {Error::Kind::Rejected, "the model takes only inputs with " + walker.unmet->to_string() +
                                     ", and these are not"}});
  }
  for (Problem& problem : findings->problems)
    problem.error.message = with_final_names(problem.error.message, renamings);
  std::ranges::copy(inputs.assumptions, std::back_inserter(findings->assumptions));
  std::ranges::copy(inputs.warnings, std::back_inserter(findings->problems));
  std::ranges::copy(program->warnings, std::back_inserter(findings->problems));
  check_annotations(walker, *findings);
  return findings;
}

}  // namespace

bool Findings::Entry::is_lost(const Dim& dim) const {
  const std::vector<std::string> symbols = dim.symbols();
  return dim.is_unknown() || std::ranges::find_first_of(symbols, lost_symbols) != symbols.end();
}

Result<GraphInference> infer_program(const Registry& registry,
                                     const std::shared_ptr<const Program>& program,
                                     const GraphOptions& options) {
  try {
    const InferWith infer_with = [&](const auto& chosen) {
      return infer(registry, program, chosen);
    };
    GraphOptions resolved = resolve_size_names(*program, options, infer_with);
    const std::shared_ptr<Findings> findings = infer_doubting_names(resolved, infer_with);
    if (std::ranges::any_of(findings->problems, &Problem::is_error)) {
      std::vector<Problem> broken = broken_constraints(registry, *program, resolved);
      // These tell of an unmet precondition too, and with advice.
      std::erase_if(findings->problems, [&](const Problem& problem) {
        return problem.kind == Problem::Kind::BrokenConstraint && !broken.empty();
      });
      std::ranges::move(broken, std::back_inserter(findings->problems));
    }
    if (!resolved.sizes.empty()) hint_at_expressions(*findings);
    return GraphAccess::make(findings);
  } catch (GraphFailure& failure) {
    return std::move(failure.error);
  }
}

}  // namespace dimly::detail
