#include "interpreter/values/context.hpp"

#include <fmt/format.h>

#include "interpreter/values/printing.hpp"

namespace dimly::detail {

std::string describe(Kinds allowed) {
  using enum Value::Kind;
  constexpr std::array<std::pair<Kinds, std::string_view>, 11> kNames = {{
      {kNumbers & ~kinds(Unknown), "a number"},
      {kinds(Int, Symbolic), "an integer"},
      {kinds(Float, Ratio), "a float"},
      {kinds(Bool, Condition), "a truth"},
      {kinds(List), "a list"},
      {kinds(String), "a string"},
      {kinds(Tensor), "a tensor"},
      {kinds(DType), "an element type"},
      {kinds(Function), "a func"},
      {kinds(Closure), "a function"},
      {kinds(None), "none"},
  }};
  std::string text;
  for (const auto& [members, name] : kNames) {
    const bool is_summary = name == kNames[0].second;
    if (is_summary ? (allowed & members) != members : (allowed & members) == 0) continue;
    allowed &= ~members;
    text += text.empty() ? "" : " or ";
    text += name;
  }
  return text.empty() ? "unknown" : text;
}

Value Context::fail(Error::Kind kind, fmt::string_view format, fmt::format_args args) {
  if (exhausted_) return Value::failed();
  failure.kind = kind;
  failure.message = fmt::vformat(format, args);
  steps += failure.message.size() / sizeof(Value);
  failure.origin = failure.site = nullptr;
  failure.found = 0;
  failure.reason = Reason::Other;
  failure.input = failure.dimension = -1;
  return Value::failed();
}

Value Context::reject(Reason reason, std::initializer_list<Value> subjects) {
  std::array<Value, 3> all = {};
  std::ranges::copy(subjects, all.begin());
  std::array<std::string, 5> words;
  for (std::size_t at = 0; at < subjects.size(); ++at) append_text(*this, all[at], words[at]);
  for (std::size_t at = 0; reason == Reason::UnequalShapes && at < 2; ++at) {
    append_text(*this, all[at].first[all[2].integer], words[3 + at]);
  }
  fail(Error::Kind::Rejected, kWordings[static_cast<std::size_t>(reason)].otherwise,
       fmt::make_format_args(words[0], words[1], words[2], words[3], words[4]));
  if (exhausted_) return Value::failed();
  failure.reason = reason;
  failure.subjects = all;
  return Value::failed();
}

Value Context::wrong_kind(std::string_view what, Kinds wanted, Value found) {
  if (found.is_failed()) return found;
  fault("{} must be {}, but is {}", what, describe(wanted), describe(kinds(found.kind)));
  failure.found = kinds(found.kind);
  return Value::failed();
}

Value Context::mismatched(std::string_view what, Value other, Value found) {
  wrong_kind(what, kinds(other.kind), found);
  failure.found |= kinds(other.kind);
  return Value::failed();
}

Value Context::exceed(std::string_view what, std::string_view limit, std::size_t value) {
  fail(Error::Kind::Limit, "more than {} {} (limit: {})",
       fmt::make_format_args(value, what, limit));
  exhausted_ = true;
  last_step_ = 0;
  return Value::failed();
}

bool Context::run_out() {
  exceed("steps for one node", "steps", limits.steps);
  return false;
}

Value Context::make_string(std::string_view text) {
  if (text.size() > limits.list_length) {
    return exceed("bytes in a string", "list_length", limits.list_length);
  }
  return spend(1 + text.size() / sizeof(Value)) ? Value::string(arena.copy(text)) : Value::failed();
}

}  // namespace dimly::detail
