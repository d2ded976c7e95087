// Built-in functions on what is known, and on symbols.
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/joining.hpp"
#include "interpreter/values/knowledge.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/printing.hpp"
#include "interpreter/values/rewriting.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value merged(Evaluator& evaluator, Arguments arguments) {
  return merge(evaluator, arguments[0], arguments[1]);
}

Value either(Evaluator& evaluator, Arguments arguments) {
  return join(evaluator, arguments[0], arguments[1]);
}

template <bool numbers_only>
inline Value known(Evaluator& evaluator, Arguments arguments) {
  if (arguments[0].is_unknown()) return Value::boolean(false);
  return Value::boolean(arguments[0].is_int() || is_known(evaluator, arguments[0], numbers_only));
}

inline Value surely(Evaluator& evaluator, Arguments arguments) {
  if (arguments[0].is(Kind::Bool)) return arguments[0];
  if (arguments[0].is_unknown()) return Value::boolean(false);
  return Value::boolean(is_true(truth_of(evaluator, arguments[0])));
}

Value alike(Evaluator& evaluator, Arguments arguments) {
  return Value::boolean(same(evaluator, arguments[0], arguments[1]));
}

Value given(Evaluator& /*evaluator*/, Arguments arguments) {
  return Value::boolean(!arguments[0].is_none());
}

Value kind(Evaluator& /*evaluator*/, Arguments arguments) {
  static constexpr auto kOfValue = std::to_array<std::string_view>(
      {"unknown", "int", "int", "list", "tensor", "none", "bool", "bool", "float", "float",
       "string", "dtype", "func", "function"});
  static constexpr auto kOfTensor = std::to_array<std::string_view>(
      {"tensor", "none", "seq", "optional", "sparse", "map", "packed"});
  const Value value = arguments[0];
  return Value::string(value.is(Kind::Tensor)
                           ? kOfTensor[static_cast<std::size_t>(value.tensor->form)]
                           : kOfValue[static_cast<std::size_t>(value.kind)]);
}

inline Value anew(Evaluator& evaluator, Arguments arguments) {
  return arguments[0].is_size() ? arguments[0].without_origin()
                                : without_origins(evaluator, arguments[0]);
}

Value fresh(Evaluator& evaluator, Arguments arguments) {
  if (evaluator.active.is_binding) return evaluator.fault("a symbol cannot outlast its run");
  // A size is no more decided by data than the contents that would have told it.
  return invent_size(evaluator, !arguments.empty() ? arguments[0] : Value::number(0),
                     arguments.size() > 1 ? arguments[1] : Value::unknown(),
                     evaluator.lacks.lost != nullptr ? Atom::Source::Lost : Atom::Source::Data);
}

inline Value in_graph(Evaluator& evaluator, Arguments /*arguments*/) {
  if (evaluator.active.is_binding) return evaluator.fault("there is no graph yet");
  return Value::boolean(evaluator.host != nullptr);
}

const Atom* symbol_in(Value value) {
  const Atom* atom = value.is(Kind::Symbolic) ? value.expr->as_atom() : nullptr;
  return atom != nullptr && atom->kind == Atom::Kind::Symbol ? atom : nullptr;
}

Value without(Evaluator& evaluator, Arguments arguments) {
  const Atom* symbol = symbol_in(arguments[1]);
  if (symbol == nullptr) return evaluator.fault("without() needs a symbol from fresh()");
  return without_symbols_since(evaluator, arguments[0], symbol->id);
}

Value substitute(Evaluator& evaluator, Arguments arguments) {
  const Atom* symbol = symbol_in(arguments[1]);
  if (symbol == nullptr) return evaluator.fault("substitute() needs a symbol");
  return substituted(evaluator, arguments[0], *symbol, arguments[2]);
}

Value fail(Evaluator& evaluator, Arguments arguments) {
  return evaluator.reject("{}", to_text(evaluator, arguments[0]));
}

constexpr auto kKnowledgeBuiltins = table_of({
    inlined<known<false>, kAnyKind>("known", kTruths),
    inlined<known<true>, kAnyKind>("concrete", kTruths),
    inlined<surely, kAnyKind>("surely", kTruths),
    inlined<given, kAnyKind>("given", kTruths),
    {"merge", 2, 2, {kAnyKind}, kAnyKind, merged},
    {"either", 2, 2, {kAnyKind}, kAnyKind, either},
    {"same", 2, 2, {kAnyKind}, kTruths, alike},
    {"kind", 1, 1, {kAnyKind}, kStrings, kind},
    inlined<anew, kAnyKind>("new", kAnyKind),
    {"fresh", 0, 2, {kIntegers}, kIntegers, fresh},
    {"in_graph", 0, 0, {}, kTruths, in_graph},
    {"without", 2, 2, {kAnyKind, kIntegers}, kAnyKind, without},
    {"substitute", 3, 3, {kAnyKind, kIntegers}, kAnyKind, substitute},
    {"iterate", 3, 3, {kLists, kClosures}, kLists, iterate},
    {"fail", 1, 1, {kStrings}, kAnyKind, fail},
});

}  // namespace

std::span<const Builtin> knowledge_builtins() { return kKnowledgeBuiltins; }

}  // namespace dimly::detail
