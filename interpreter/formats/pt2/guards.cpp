#include "interpreter/formats/pt2/guards.hpp"

#include "interpreter/graph/preconditions.hpp"
#include "interpreter/notation/expressions.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail::pt2 {
namespace {

bool skip(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

/// Takes the text up to one of `ends`, or all of it.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view part = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(part.size());
  return part;
}

/// One step of a path, such as `['mask']`, `[0]` or `.mask`, as it stands in an input's name.
std::optional<std::string> take_key(std::string_view& text) {
  std::string key;
  if (skip(text, "[")) {
    key = take_until(text, "]");
    skip(text, "]");
    if (key.size() >= 2 && key.front() == '\'') key = key.substr(1, key.size() - 2);
  } else if (!text.starts_with(".size()") && skip(text, ".")) {
    key = take_until(text, ".[() ,+-*/%<>=!");
  } else {
    return std::nullopt;
  }
  for (char& c : key) {
    const bool is_kept = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (!is_kept) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : '_';
  }
  return key;
}

class GuardReader {
 public:
  GuardReader(std::span<const ValueId> arguments, const Sizes& example, ModelFile& file)
      : arguments_(arguments), example_(example), limits_(file.limits), program_(file.program) {
    for (const ValueId input : program_.main().inputs) {
      const Program::Value& value = program_.values[input];
      inputs_[value.name] = input;
      if (value.declared != kNoId) collect_symbols(program_.types[value.declared], symbols_);
    }
  }

  /// The ranges of sizes that data decides are asserted by nodes too.
  void read_range(std::string_view text, Json range) {
    const Dim size = read_exported_size(text, limits_);
    if (!size.is_symbolic() || !mentions_only(size, symbols_)) return;
    // The exporter takes every size to be 2 or more, but a program is let run at 0 and 1.
    constexpr std::int64_t kUncheckedBound = 2;
    const std::optional<Json> low = optional_field(range, "min_val");
    const std::optional<Json> high = optional_field(range, "max_val");
    if (low && std::int64_t(*low) > kUncheckedBound)
      add_bound(Expression::Kind::GreaterOrEqual, size, *low);
    if (high) add_bound(Expression::Kind::LessOrEqual, size, *high);
  }

  void read_guard(std::string_view text) {
    if (std::optional<Expression> condition = condition_of(text)) {
      program_.preconditions.push_back(*std::move(condition));
      return;
    }
    constexpr std::size_t kLongestShown = 400;
    program_.warnings.push_back(
        {Problem::Kind::IncompleteConstraints,
         {Error::Kind::Usage, "this guard is no plain condition on sizes, and was passed over: " +
                                  std::string(text.substr(0, kLongestShown)) +
                                  (text.size() > kLongestShown ? "..." : "")}});
  }

 private:
  void add_bound(Expression::Kind relation, const Dim& size, Json bound) {
    program_.preconditions.push_back(
        {relation, {Expression::of(size), Expression::of(std::int64_t(bound))}});
  }

  std::optional<Expression> condition_of(std::string_view text) {
    const std::optional<std::string> plain = with_sizes(text);
    if (!plain) return std::nullopt;
    // A guard is printed with brackets around nearly every part.
    const Expression tree = read_printed(*plain, {});
    Algebra algebra(limits_.expression_size);
    // Every guard holds for the example, so one that does not was misread.
    if (to_condition(tree, algebra) == nullptr || tree.evaluate(example_) == 0) return std::nullopt;
    return names_only_inputs(tree) ? std::optional(tree) : std::nullopt;
  }

  bool names_only_inputs(const Expression& tree) const {
    return (tree.kind != Expression::Kind::Symbol || symbols_.contains(tree.name)) &&
           std::ranges::all_of(tree.operands,
                               [&](const Expression& part) { return names_only_inputs(part); });
  }

  /// The Python text with a size in place of each `L['x'].size()[0]`.
  std::optional<std::string> with_sizes(std::string_view text) const {
    // No condition within the limit is as long as this.
    const std::size_t longest = 64 * limits_.expression_size;
    std::string result;
    while (!text.empty() && result.size() <= longest) {
      // What is left of `torch.sym_max` and `torch.sym_min` is in the notation.
      if (skip(text, "torch.sym_")) continue;
      if (skip(text, "L")) {
        const Dim size = take_size(text);
        if (size.is_unknown()) return std::nullopt;
        result += '(' + size.to_string() + ')';
      } else {
        result += text.front();
        text.remove_prefix(1);
      }
    }
    return result.size() <= longest ? std::optional(result) : std::nullopt;
  }

  Dim take_size(std::string_view& text) const {
    const ValueId input = take_input(text);
    if (input == kNoId || program_.values[input].declared == kNoId) return {};
    const Type& type = program_.types[program_.values[input].declared];
    if (!skip(text, ".size()[")) return type.contents ? sizes_in(type).back() : Dim();
    const auto axis = number_in<std::size_t>(take_until(text, "]"));
    return skip(text, "]") && axis && *axis < type.dims.size() ? type.dims[*axis] : Dim();
  }

  /// The exporter names an input after its path, and adds `_1` where two would get the same name.
  ValueId take_input(std::string_view& text) const {
    if (skip(text, "['flat_args'][")) {
      const auto at = number_in<std::size_t>(take_until(text, "]"));
      return skip(text, "]") && at && *at < arguments_.size() ? arguments_[*at] : kNoId;
    }
    std::string name;
    while (const std::optional<std::string> key = take_key(text))
      name += (name.empty() ? "" : "_") + *key;
    return inputs_.find(name + "_1") == kNoId ? inputs_.find(name) : kNoId;
  }

  std::span<const ValueId> arguments_;
  const Sizes& example_;
  const Limits& limits_;
  Program& program_;
  NameTable inputs_;
  SymbolNames symbols_;
};

}  // namespace

void read_guards(Json exported, std::span<const ValueId> arguments, const Sizes& example,
                 ModelFile& file) {
  GuardReader reader(arguments, example, file);
  // Each guard is a sum of many terms.
  constexpr std::size_t kStepsPerGuard = 100;
  std::size_t count = 0;
  const auto count_one = [&] {
    if (++count * kStepsPerGuard <= file.limits.graph_steps) return;
    fail_limit("guards and ranges", "graph_steps", file.limits.graph_steps / kStepsPerGuard);
  };
  if (const std::optional<Json> ranges = optional_field(exported, "range_constraints")) {
    for (const auto [size, range] : JsonObject(*ranges))
      count_one(), reader.read_range(size, range);
  }
  if (const std::optional<Json> guards = optional_field(exported, "guards_code")) {
    for (const Json guard : JsonArray(*guards))
      count_one(), reader.read_guard(std::string_view(guard));
  }
}

}  // namespace dimly::detail::pt2
