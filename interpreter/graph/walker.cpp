#include "interpreter/graph/walker.hpp"

#include <fmt/core.h>

#include "interpreter/graph/annotations.hpp"
#include "interpreter/graph/preconditions.hpp"
#include "interpreter/platform/hints.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/values/contents.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {
namespace {

/// What a node may take before it counts for more: of the main graph, of any other body, and for
/// each input and output in the main graph.
constexpr Budget::Work kOrdinaryInMain = {16'000, 4096};
constexpr Budget::Work kOrdinaryInBody = {256, 0};
constexpr Budget::Work kOrdinaryForEdge = {256, 512};
constexpr std::size_t kStepsPerEdge = 4;

/// A name in a subgraph or function may stand for another size at each run, and one that an earlier
/// inference made up for another size in this one.
void forget_local_symbols(Type& type, const Inputs& inputs, bool is_nested) {
  for (Dim& dim : type.dims) {
    if (is_nested ? !mentions_only(dim, inputs.symbols) : inputs.has_earlier_name(dim)) dim = {};
  }
  for (Type& inner : type.inner) forget_local_symbols(inner, inputs, is_nested);
}

/// A rule that sees no symbol gives the same outputs whatever the facts are.
DIMLY_ALWAYS_INLINE inline ResultCache::Key key_of(const BoundOp& op,
                                                   std::span<const TypeRef> inputs,
                                                   const Facts& facts) {
  const bool sees_symbols =
      !op.rule || !OpAccess::binding(*op.rule).symbolic.empty() ||
      std::ranges::any_of(inputs, [](TypeRef type) { return type->symbols != 0; });
  return {op.id, sees_symbols ? facts.state() : 0, inputs};
}

}  // namespace

Walker::Walker(const Registry& registry, const Program& program, const Inputs& inputs, bool profile)
    : budget(registry.limits()),
      evaluator(registry.limits()),
      ops(registry, program, budget),
      log(program, registry, budget),
      values(program.values.size()),
      lacked(program.nodes.size(), kNoId),
      times(profile ? program.nodes.size() : 0),
      program_(program),
      inputs_(inputs),
      given_types_(program.types.size()),
      running_(program.bodies.size()) {
  evaluator.host = this;
  evaluator.facts.site = kNoId;
  evaluator.may_assume = inputs.assumes;
}

void Walker::run() {
  const Program::Body& body = program_.main();
  // Of two equal symbols the older one is kept, which should be the one that the graph declares.
  for (const bool is_given_rank : {false, true}) {
    for (std::size_t at = 0; at < body.inputs.size(); ++at) {
      if (inputs_.given_ranks.contains(at) != is_given_rank) continue;
      values[body.inputs[at]] = import(body.inputs[at], inputs_.types[at]);
    }
  }
  count_work(body.inputs.size());
  credit_symbols(kNoId);
  learn_preconditions();
  Frame frame;
  running_[kMainBody] = nullptr;
  run_nodes(body, frame);
}

Ledger Walker::run_metered() {
  Ledger ledger{std::vector<const Effort*>(program_.nodes.size())};
  ledger_ = &ledger;
  evaluator.meter.is_on = true;
  run();
  ledger_ = nullptr;
  ledger.close(program_, kMainBody, values);
  return ledger;
}

void Walker::learn_preconditions() {
  const std::vector<Expression> conditions = preconditions_on(program_, inputs_);
  for (std::size_t at = 0; at < conditions.size(); ++at) {
    evaluator.refill();
    const Condition* condition = to_condition(conditions[at], evaluator.algebra);
    if (!learn(evaluator, truth_of(evaluator, condition)) && unmet == nullptr)
      unmet = &program_.preconditions[at];
    count_work(0);
  }
}

Value Walker::call(std::string_view name, std::span<const Value> inputs) {
  const BodyId id = program_.callables.find(name);
  if (id == kNoId) return Value::unknown();
  std::vector<TypeRef> arguments;
  for (const Value input : inputs)
    arguments.push_back(input.is_unknown() ? types.unknown() : types.intern(input));
  // A subgraph's attributes come from the function that it stands in, whoever runs it.
  const NodeId owner = program_.bodies[id].owner;
  const OpReference no_attributes;
  const BoundOp plain_call{.reference = &no_attributes, .function = id};
  const BoundOp* call =
      owner == kNoId ? &plain_call : running_[program_.nodes[owner].body].value_or(nullptr);
  std::vector<TypeRef> results;
  if (!run_body(id, call, arguments, results)) return Value::failed();
  return evaluator.build_list(results.size(), [&](std::size_t at) { return results[at]->value; });
}

/// False, with the cause in the evaluator, if the body cannot run.
bool Walker::run_body(BodyId id, const BoundOp* call, std::span<const TypeRef> inputs,
                      std::vector<TypeRef>& outputs) {
  const Program::Body& body = program_.bodies[id];
  if (running_[id]) return evaluator.reject("'{}' calls itself", body.name), false;
  const auto lacks_default = [&](ValueId input) {
    return program_.values[input].constant == kNoId;
  };
  if (inputs.size() > body.inputs.size() ||
      (body.owner != kNoId &&
       std::ranges::any_of(std::span(body.inputs).subspan(inputs.size()), lacks_default))) {
    return evaluator.reject("'{}' takes {} inputs, but is given {}", body.name, body.inputs.size(),
                            inputs.size()),
           false;
  }
  const Limits& limits = evaluator.limits;
  if (++nesting_ > limits.graph_nesting) {
    fail_limit("subgraphs and functions inside one another", "graph_nesting", limits.graph_nesting);
  }
  budget.count_visits(std::max<std::size_t>(body.nodes.size(), 1));
  evaluator.steps +=
      kStepsPerEdge * (body.inputs.size() + body.constants.size() + body.outputs.size());

  running_[id] = call;
  log.starting(id);
  bind_inputs(body, inputs);
  credit_symbols(body.owner);
  Frame frame{call};
  const bool ran = run_nodes(body, frame);
  running_[id].reset();
  --nesting_;
  if (!ran) return false;
  if (ledger_ != nullptr) {
    evaluator.meter.add({Effort::Kind::Call, ledger_->close(program_, id, values)});
  }
  for (const ValueId output : body.outputs) outputs.push_back(current_type(output));
  return true;
}

void Walker::bind_inputs(const Program::Body& body, std::span<const TypeRef> inputs) {
  for (std::size_t at = 0; at < body.inputs.size(); ++at) {
    const ValueId id = body.inputs[at];
    const Program::Value& input = program_.values[id];
    if (at < inputs.size()) {
      values[id] = named(as_declared(inputs[at], input));
    } else {
      values[id] = input.constant == kNoId ? types.absent() : given(id, input.constant);
    }
  }
}

/// The main graph goes on after a rejection; any other body stops, as its owner decides what it
/// means.
bool Walker::run_nodes(const Program::Body& body, Frame& frame) {
  using Clock = std::chrono::steady_clock;
  for (const ValueId id : body.constants) values[id] = given(id, program_.values[id].constant);
  if (nesting_ == 0) count_work(body.constants.size());
  bool runs = true;
  for (const NodeId id : body.nodes) {
    const Program::Node& node = program_.nodes[id];
    if (inputs_.should_stop && inputs_.should_stop()) {
      fail_graph(Error::Kind::Limit, "the inference was stopped");
    }
    if (runs) {
      const Clock::time_point start = times.empty() ? Clock::time_point() : Clock::now();
      if (nesting_ == 0) run_main_node(id, frame);
      runs = nesting_ == 0 || run_node(id, frame);
      if (!times.empty()) times[id] += Clock::now() - start;
    }
    if (!runs) forget(node);
    count_work(std::size_t{node.input_count} + node.output_count);
  }
  return runs;
}

void Walker::run_main_node(NodeId id, Frame& frame) {
  for (const Premise& premise : inputs_.premises) {
    if (premise.node == id) accept(premise);
  }
  evaluator.rank_fork = nullptr;
  if (!run_node(id, frame)) {
    assumed_at_rejection = std::min(assumed_at_rejection, evaluator.facts.assumed().size());
    rejects_unaided |= !evaluator.facts.has_assumptions();
  }
  const Condition* fork = evaluator.rank_fork;
  if (fork != nullptr && fork->summary.newest_invented == 0) forks.emplace_back(id, fork);
}

void Walker::accept(const Premise& premise) {
  Algebra& algebra = evaluator.algebra;
  const Condition* condition = to_condition(premise.condition, algebra);
  if (premise.is_denied) condition = algebra.negate(condition);
  if (condition == nullptr) return;
  const NodeId outer = std::exchange(evaluator.facts.site, premise.node);
  if (premise.is_assumed) evaluator.facts.assume(condition);
  (premise.is_assumed ? suppose : learn)(evaluator, truth_of(evaluator, condition));
  evaluator.facts.site = outer;
}

/// Counts all that was done since the last call as the work of a node with so many edges.
void Walker::count_work(std::size_t edges) {
  evaluator.steps += kStepsPerEdge * edges;
  // Contents must not make a graph fail, so they get less as the budget runs low.
  if (budget.is_half_spent()) evaluator.contents_allowance = kOrdinaryInBody.steps;
  const Budget::Work total = {evaluator.steps, evaluator.algebra.kept_bytes() + types.kept_bytes()};
  const Budget::Work in_main = {kOrdinaryInMain.steps + edges * kOrdinaryForEdge.steps,
                                kOrdinaryInMain.bytes + edges * kOrdinaryForEdge.bytes};
  budget.count_excess({total.steps - counted_.steps, total.bytes - counted_.bytes},
                      nesting_ == 0 ? in_main : kOrdinaryInBody);
  counted_ = total;
}

/// Computed attributes come last, and so keep the gaps before them.
DIMLY_FLATTEN inline void Walker::gather_inputs(const Program::Node& node, Frame& frame) {
  frame.inputs.clear();
  for (const ValueId input : program_.inputs_of(node)) frame.inputs.push_back(current_type(input));
  while (!frame.inputs.empty() && frame.inputs.back() == types.absent() &&
         program_.ops[node.op].computed.empty()) {
    frame.inputs.pop_back();
  }
}

bool Walker::run_node(NodeId id, Frame& frame) {
  const Program::Node& node = program_.nodes[id];
  BoundOp& op = ops.get(node.op, frame.call);
  gather_inputs(node, frame);
  if (const auto* known = cache_.find(key_of(op, frame.inputs, evaluator.facts), evaluator.facts)) {
    if (ledger_ != nullptr) ledger_->efforts[id] = known->effort;
    store(id, known->outputs, known->lacked);
    return true;
  }

  const std::size_t invented = evaluator.algebra.invented_count();
  const std::uint64_t state = evaluator.facts.state();
  frame.outputs.clear();
  frame.lacked = nullptr;
  const Meter::Mark efforts = evaluator.meter.mark();
  const Outcome outcome = compute(id, op, frame);
  const Effort* effort = evaluator.meter.take(efforts);
  if (ledger_ != nullptr)
    ledger_->efforts[id] = outcome == Outcome::Done ? effort : &Ledger::kNotRun;
  // After a run that learned something, a repeat may learn more.
  if (outcome == Outcome::Done && !op.takes_subgraph && evaluator.facts.state() == state &&
      evaluator.algebra.invented_count() == invented) {
    const ResultCache::Key key = key_of(op, frame.inputs, evaluator.facts);
    cache_.add(key, frame.outputs, frame.lacked, effort,
               key.facts != 0 ? evaluator.facts.now() : Facts::Moment());
  }
  store(id, frame.outputs, frame.lacked);
  if (outcome == Outcome::Done && evaluator.algebra.invented_count() != invented)
    share_invented_sizes(id, op);
  return outcome != Outcome::Rejected;
}

/// A node that repeats an earlier one takes over that one's shapes, in place of new symbols.
void Walker::share_invented_sizes(NodeId id, const BoundOp& op) {
  const Program::Node& node = program_.nodes[id];
  if (nesting_ != 0 || !op.rule || op.takes_subgraph || !program_.ops[node.op].is_repeatable)
    return;
  const std::span<const ValueId> inputs = program_.inputs_of(node);
  const NodeId first =
      inventing_nodes_.try_emplace({node.op, {inputs.begin(), inputs.end()}}, id).first->second;
  const std::span<const ValueId> earlier = program_.outputs_of(program_.nodes[first]);
  const std::span<const ValueId> outputs = program_.outputs_of(node);
  const auto is_left_out = [](ValueId output) { return output == kNoId; };
  if (!std::ranges::equal(earlier, outputs, {}, is_left_out, is_left_out)) return;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    if (outputs[at] != kNoId) values[outputs[at]] = values[earlier[at]];
  }
}

Walker::Outcome Walker::compute(NodeId id, BoundOp& op, Frame& frame) {
  if (!op.rule && op.function == kNoId) return without_rule(id, op, frame);
  for (const std::string& name : std::exchange(op.unknown_attributes, {})) {
    log.lacks_attribute({id, &op, frame.inputs}, name);
  }
  const std::size_t since = log.clock();
  const Facts::Mark facts = evaluator.facts.mark();
  const std::size_t dropped = evaluator.algebra.dropped_conditions();
  const NodeId outer = std::exchange(evaluator.facts.site, id);
  const bool ran =
      op.rule ? run_rule(op, frame) : run_body(op.function, &op, frame.inputs, frame.outputs);
  evaluator.facts.site = outer;
  if (ran && evaluator.algebra.dropped_conditions() != dropped) {
    log.lacks_constraint({id, &op, frame.inputs});
  }
  if (ran) return Outcome::Done;
  evaluator.facts.undo(facts);
  return report_failure(id, op, frame, since);
}

bool Walker::run_rule(const BoundOp& op, Frame& frame) {
  frame.arguments.clear();
  for (const TypeRef input : frame.inputs) frame.arguments.push_back(input->value);
  const Arena::Mark mark = evaluator.arena.mark();
  const std::size_t first_symbol = evaluator.algebra.invented_count();
  const Value results = op.grouping ? op.grouping->run(evaluator, *op.rule, frame.arguments)
                                    : evaluator.run(OpAccess::binding(*op.rule), frame.arguments);
  if (results.is_list()) keep_results(op, results, first_symbol, frame);
  evaluator.arena.release(mark);
  return !results.is_failed();
}

/// What is made from sizes alone depends on no data. A subgraph also sees the values around it.
void Walker::keep_results(const BoundOp& op, Value results, std::size_t first_symbol,
                          Frame& frame) {
  const bool from_sizes = !op.takes_subgraph && !frame.inputs.empty() &&
                          std::ranges::all_of(frame.inputs, &StoredType::follows_from_sizes);
  for (const Atom* symbol : evaluator.algebra.invented_symbols().subspan(first_symbol)) {
    if (from_sizes) symbol->source = Atom::Source::Lost;
  }
  for (Value result : results.items()) {
    if (from_sizes && result.is(Value::Kind::Tensor) && !has_all_contents(*result.tensor)) {
      Tensor lost = *result.tensor;
      lost.is_lost = true;
      result = evaluator.make(lost);
    }
    frame.outputs.push_back(types.intern(result));
  }
  const Lacks& lacks = evaluator.last_lacks;
  const Tensor* wanted = lacks.lost != nullptr ? lacks.lost : lacks.data;
  for (const TypeRef input : frame.inputs) {
    if (wanted != nullptr && input->value.tensor == wanted) frame.lacked = input;
  }
}

Walker::Outcome Walker::report_failure(NodeId id, const BoundOp& op, const Frame& frame,
                                       std::size_t since) {
  Error error = evaluator.error();
  if (error.kind == Error::Kind::Limit) {
    fail_graph(error.kind, fmt::format("node '{}': {}", program_.label(id), error.message));
  }
  if (error.kind != Error::Kind::Rejected) {
    log.failed({id, &op, frame.inputs}, std::move(error));
    return Outcome::Unknown;
  }
  log.rejected({id, &op, frame.inputs}, std::move(error), since);
  return Outcome::Rejected;
}

Walker::Outcome Walker::without_rule(NodeId id, const BoundOp& op, Frame& frame) {
  if (op.error) {
    log.failed({id, &op, frame.inputs}, *op.error);
    return Outcome::Unknown;
  }
  bool used_annotation = false;
  for (const ValueId output : program_.outputs_of(program_.nodes[id])) {
    const GivenTypeId declared = output == kNoId ? kNoId : program_.values[output].declared;
    Type type = declared == kNoId ? Type() : inputs_.meant(program_.types[declared]);
    if (nesting_ != 0) forget_local_symbols(type, inputs_, true);
    const TypeRef trusted = types.import(type);
    frame.outputs.push_back(trusted != nullptr ? trusted : types.unknown());
    used_annotation = used_annotation || type.has_rank;
  }
  log.lacks_rule({id, &op, frame.inputs}, used_annotation);
  return Outcome::Unknown;
}

void Walker::store(NodeId id, std::span<const TypeRef> outputs, TypeRef lacked_input) {
  const Program::Node& node = program_.nodes[id];
  const std::span<const ValueId> ids = program_.outputs_of(node);
  const std::size_t invented = evaluator.algebra.invented_count();
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (ids[at] == kNoId) continue;
    const bool is_given = at < outputs.size() && outputs[at] != types.absent();
    const TypeRef found = is_given ? outputs[at] : types.unknown();
    values[ids[at]] = named(inputs_.trusts_annotations ? with_annotation(ids[at], found) : found);
  }
  credit_symbols(id);
  lacked[id] = kNoId;
  if (lacked_input == nullptr) return;
  for (const ValueId input : program_.inputs_of(node)) {
    if (lacked[id] != kNoId) break;
    if (current_type(input) == lacked_input) lacked[id] = input;
  }
  const auto open_sizes = evaluator.algebra.invented_symbols().subspan(invented);
  if (open_sizes.empty() || !is_computed_from_data(lacked[id])) return;
  for (const Atom* symbol : open_sizes) symbol->source = Atom::Source::Data;
}

/// Whether a value's elements go back to a tensor that is no short list. Those of a short input
/// could be given, and those after a failed node might be told by a rule.
bool Walker::is_computed_from_data(ValueId id) {
  constexpr int kLongestChain = 64;
  const auto is_data = [&](ValueId value) { return !current_type(value)->follows_from_sizes; };
  for (int step = 0; step < kLongestChain && is_data(id); ++step) {
    const NodeId node = program_.values[id].producer;
    if (node == kNoId || log.has_failed(node)) return false;
    const std::span<const ValueId> inputs = program_.inputs_of(program_.nodes[node]);
    const auto source = std::ranges::find_if(inputs, is_data);
    if (source == inputs.end()) return false;
    id = *source;
    const Value shape = current_type(id)->value.tensor->shape;
    if (shape.is_list() && !small_count(evaluator, shape)) return true;
  }
  return false;
}

/// The nodes of a function are not reported, so what they invent is left to its caller.
void Walker::credit_symbols(NodeId inventor) {
  if (inventors.size() == evaluator.algebra.invented_count()) return;
  if (nesting_ != 0 && inventor >= program_.own_nodes) return;
  inventors.resize(evaluator.algebra.invented_count(), inventor);
}

TypeRef Walker::with_annotation(ValueId id, TypeRef found) {
  if (program_.values[id].declared == kNoId) return found;
  Type type = inputs_.meant(program_.types[program_.values[id].declared]);
  forget_local_symbols(type, inputs_, nesting_ != 0);
  const TypeRef declared = types.import(type);
  if (declared == nullptr || declared == found) return found;
  const Arena::Mark mark = evaluator.arena.mark();
  const TypeRef result = types.intern(trusted(evaluator, inputs_, found->value, declared->value));
  evaluator.arena.release(mark);
  return result;
}

void Walker::forget(const Program::Node& node) {
  for (const ValueId id : program_.outputs_of(node)) {
    if (id != kNoId) values[id] = nullptr;
  }
}

TypeRef Walker::current_type(ValueId id) {
  if (id == kNoId) return types.absent();
  return values[id] == nullptr ? types.unknown() : types.current(values[id]);
}

TypeRef Walker::given(ValueId value, GivenTypeId type) {
  if (given_types_[type] == nullptr) given_types_[type] = import(value, program_.types[type]);
  return named(given_types_[type]);
}

TypeRef Walker::import(ValueId value, const Type& type) {
  if (const TypeRef stored = types.import(type)) return stored;
  fail_graph(
      evaluator.rejected() ? Error::Kind::Usage : evaluator.failure.kind,
      fmt::format("the type of '{}': {}", program_.values[value].name, evaluator.failure.message));
}

/// A name lets the nodes that follow see that two unknown sizes are the same one.
TypeRef Walker::name_sizes(TypeRef type) {
  Tensor tensor = *type->value.tensor;
  std::vector<Value> sizes(tensor.shape.items().begin(), tensor.shape.items().end());
  for (Value& size : sizes) {
    if (size.is_unknown()) size = Value::of(evaluator.algebra.invent());
  }
  tensor.shape = Value::list(sizes);
  return types.intern(Value::of(&tensor));
}

/// Runtimes hand a subgraph its counters and flags as vectors of one element, if it declares them
/// so.
TypeRef Walker::as_declared(TypeRef type, const Program::Value& input) {
  if (input.declared == kNoId || !type->value.is(Value::Kind::Tensor)) return type;
  const Type& declared = program_.types[input.declared];
  Tensor tensor = *type->value.tensor;
  const bool is_scalar = tensor.shape.is_list() && tensor.shape.size == 0;
  if (!is_scalar || tensor.contents == nullptr || declared.dims.size() != 1 ||
      declared.dims[0] != 1)
    return type;
  const Value one = Value::number(1);
  tensor.shape = Value::list({&one, 1});
  const Elements contents{tensor.shape, tensor.contents->flat};
  tensor.contents = &contents;
  return types.intern(Value::of(&tensor));
}

}  // namespace dimly::detail
