// An op's body: its bindings, arms and outputs.
#include <set>

#include "interpreter/checker/signatures.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Whether every input that lets `later` choose its arm lets `earlier` too.
bool covers(const Pattern& earlier, const Pattern& later) {
  const auto is_wrapper = [](const Pattern& pattern) {
    return pattern.kind == Pattern::Kind::Both || pattern.kind == Pattern::Kind::Typed ||
           pattern.kind == Pattern::Kind::Repeat;
  };
  if (is_wrapper(earlier)) return covers(earlier.items[0], later);
  if (is_wrapper(later)) return covers(earlier, later.items[0]);
  const auto least_rank = [](const Pattern& pattern) -> std::size_t {
    if (pattern.kind != Pattern::Kind::List) return pattern.kind == Pattern::Kind::At ? 1 : 0;
    return pattern.items.size() - (pattern.run != Pattern::kNoRun ? 1 : 0);
  };
  if (earlier.kind == Pattern::Kind::Absent || earlier.kind == Pattern::Kind::Container) {
    return later.kind == earlier.kind && later.form == earlier.form;
  }
  if (later.kind == Pattern::Kind::Absent) return true;
  if (earlier.kind != Pattern::Kind::List || earlier.run != Pattern::kNoRun)
    return least_rank(later) >= least_rank(earlier);
  return later.kind == Pattern::Kind::List && later.run == Pattern::kNoRun &&
         least_rank(later) == least_rank(earlier);
}

class OpChecker {
 public:
  OpChecker(const SyntaxTree& op, const SyntaxTree& head, const RuleFile& file, Scope& scope)
      : op_(op), body_(op.children.back()), head_(head), resolver_(file, scope) {
    rule_.is_checked = file.is_checked;
    rule_.head = resolver_.constant(Value::none(), head[0].text);
    resolver_.rule = &rule_;
    check_signature(op, head, file, scope, resolver_, rule_);
    most_inputs_ = rule_.inputs.size();
    most_outputs_ = rule_.outputs.size();
    bool has_list = std::ranges::any_of(rule_.inputs, &Port::is_list);
    for (const SyntaxTree& other : op.children) {
      most_inputs_ = std::max(most_inputs_, ports_of(other, Syntax::Inputs).size());
      most_outputs_ = std::max(most_outputs_, ports_of(other, Syntax::Results).size());
    }
    resolver_.most_inputs = has_list || op.children.size() > 2 ? kNoSlot : most_inputs_;
  }

  Rule check() {
    Nodes steps;
    for (const SyntaxTree& line : body_.children) {
      if (line.kind == Syntax::Binding || line.kind == Syntax::Require)
        steps.push_back(resolver_.statement(line));
      if (line.kind == Syntax::TypeLine && line.find(Syntax::Default) != nullptr)
        computed_type(line, steps);
    }
    steps.push_back(arms());
    rule_.body = resolver_.trying_axes(resolver_.make_block(body_.text, std::move(steps), 0), 0);
    rule_.slot_count = resolver_.slot_count();
    rule_.calls = std::move(resolver_.calls);
    rule_.calls_out = resolver_.calls_out;
    return std::move(rule_);
  }

 private:
  void computed_type(const SyntaxTree& line, Nodes& steps) {
    const auto attribute = std::ranges::find(rule_.attributes, line[0].text, &AttributeSlot::name);
    const Kinds wanted = attribute->kinds[0].lists != 0 ? kLists : kDTypes;
    const Node* value =
        resolver_.expression((*line.find(Syntax::Default))[0], wanted | kNone, "a type");
    Node* store = resolver_.make(Step::StoreType, line.text, {value});
    store->slot = static_cast<std::uint32_t>(attribute - rule_.attributes.begin());
    steps.push_back(store);
  }

  const Node* arms() {
    Nodes arms;
    for (const SyntaxTree& line : body_.children) {
      if (line.kind != Syntax::Arm) continue;
      const Node* next = arm(line);
      resolver_.spend(line.text, body_.children.size() / 64);
      resolver_.spend(line.text, arms.size() * (1 + most_inputs_) / 16);
      const auto hides = [&](const Node* earlier) {
        return (*earlier)[0].step == Step::Constant && (*earlier)[0].text == earlier->text &&
               std::ranges::equal(earlier->pattern->items, next->pattern->items, covers);
      };
      if (std::ranges::any_of(arms, hides)) {
        resolver_.mistake(line.text,
                          "this arm is never reached: an earlier one fits the same ranks");
      }
      arms.push_back(next);
    }
    refuse_spare_flops();
    if (arms.empty() && most_outputs_ != 0) {
      resolver_.mistake(head_[0].text,
                        "the op has outputs, but no arm such as 's -> s' to give them");
    }
    if (arms.empty()) return resolver_.make(Step::Outputs, head_.text);
    const bool is_alone = arms.size() == 1 && (*arms[0])[0].text == arms[0]->text;
    return is_alone ? arms[0] : resolver_.make(Step::Arms, head_[0].text, arms);
  }

  void refuse_spare_flops() {
    for (const SyntaxTree& line : body_.children) {
      if (line.kind == Syntax::Flops && !used_flops_.contains(&line)) {
        resolver_.mistake(line.text, "this 'flops' line is for no arm; each arm has at most one");
      }
    }
  }

  /// Takes the arm's own `flops` line out of its statements, if it has one there.
  const SyntaxTree* take_flops(const SyntaxTree& arm, Trees& statements) {
    const auto own = std::ranges::find(statements, Syntax::Flops, &SyntaxTree::kind);
    if (own == statements.end())
      return *used_flops_.insert(grammar::flops_line_for(arm, body_)).first;
    other_statements_.assign(statements.begin(), own);
    other_statements_.insert(other_statements_.end(), own + 1, statements.end());
    statements = other_statements_;
    return &*own;
  }

  const Node* arm(const SyntaxTree& tree) {
    const SyntaxTree* when = tree.find(Syntax::When);
    const Node* condition = when != nullptr ? resolver_.expression((*when)[0])
                                            : resolver_.constant(Value::boolean(true), tree.text);
    const std::size_t scope = resolver_.scope_mark();
    const std::size_t axes = resolver_.axes_mark();
    const Node* inputs = match_inputs(*tree.find(Syntax::Patterns));
    const SyntaxTree* where = tree.find(Syntax::Block);
    Trees statements = where != nullptr ? Trees(where->children) : Trees();
    const SyntaxTree* flops = take_flops(tree, statements);
    const auto ending = [&](const SyntaxTree* returned) {
      const Node* given = outputs(returned != nullptr ? *returned : *tree.find(Syntax::Outputs));
      return flops != nullptr ? resolver_.with_flops(given, *flops) : given;
    };
    const auto checks = [](const Pattern& pattern) { return pattern.kind != Pattern::Kind::Any; };
    const Node* body = resolver_.block(
        statements, ending, tree.text,
        std::ranges::any_of(inputs->pattern->items, checks) ? Nodes{inputs} : Nodes{});
    resolver_.close_scope(scope);
    Node* arm =
        resolver_.make(Step::Arm, tree.text, {condition, resolver_.trying_axes(body, axes)});
    arm->pattern = inputs->pattern;
    return arm;
  }

  /// Frameworks write -1 for an unknown size. In an arm's shape it could only ever reject.
  void refuse_negative_sizes(const SyntaxTree& shape) {
    const bool is_wrapped = shape.kind == Syntax::Repeat || shape.kind == Syntax::As ||
                            shape.kind == Syntax::Typed || shape.kind == Syntax::Container;
    for (const SyntaxTree& part : shape.children) {
      if (is_wrapped) {
        refuse_negative_sizes(part);
      } else if ((shape.kind == Syntax::Brackets || shape.kind == Syntax::List) &&
                 number_in<std::int64_t>(part.text).value_or(0) < 0) {
        resolver_.mistake(part.text, "a size cannot be negative; write ? for one that is unknown");
      }
    }
  }

  Pattern input_pattern(const SyntaxTree& tree, const Port* port) {
    const bool repeats = tree.kind == Syntax::Repeat;
    if (repeats && tree.children.empty()) return {};
    const SyntaxTree& one = repeats ? tree[0] : tree;
    if (one.kind == Syntax::Unknown) return {};
    if (port != nullptr && port->gives_list() && (port->is_list() || one.text != "_")) {
      if (repeats) return resolver_.repeated(one);
      resolver_.mistake(
          tree.text, fmt::format("'{}' is a list, so its pattern must end in '...'", port->name));
    }
    if (one.kind == Syntax::Name && one.text == "_") return {.kind = Pattern::Kind::Absent};
    // In one head of several, a repeat may stand for a single tensor or none.
    if (repeats && has_each(one)) return resolver_.repeated(one);
    const bool may_be_absent = port == nullptr || port->count == Port::Count::Optional;
    return resolver_.pattern(one, Resolver::Naming::Merges,
                             may_be_absent ? kLists | kNone : kLists);
  }

  static bool has_each(const SyntaxTree& tree) {
    return tree.kind == Syntax::Each || std::ranges::any_of(tree.children, has_each);
  }

  /// The list of the tensors of all the inputs from this one on.
  const Node* inputs_from(std::size_t first, std::string_view text) {
    Nodes parts;
    for (std::size_t at = first; at < rule_.inputs.size(); ++at) {
      const Node* input = resolver_.slot_node(rule_.inputs[at].slot, text);
      if (rule_.inputs[at].gives_list() && at == first && at + 1 == rule_.inputs.size())
        return input;
      parts.push_back(rule_.inputs[at].gives_list() ? resolver_.make(Step::Spread, text, {input})
                                                    : input);
    }
    Node* list = resolver_.make(Step::SpreadList, text, parts);
    list->slot = resolver_.new_slots(parts.size());
    return list;
  }

  const Node* match_inputs(const SyntaxTree& tree) {
    const Trees given = tree.children;
    // The `...` of a `list(T)` goes no further than that input.
    const bool covers_rest =
        !given.empty() && given.back().kind == Syntax::Repeat &&
        !(given.size() <= rule_.inputs.size() && rule_.inputs[given.size() - 1].is_packed &&
          !given.back().children.empty());
    if (covers_rest ? given.size() > most_inputs_ + 1 : given.size() != most_inputs_) {
      resolver_.mistake(
          tree.text, fmt::format("the op has {}, but the arm has {}",
                                 counted(most_inputs_, "input"), counted(given.size(), "pattern")));
    }
    for (const SyntaxTree& pattern : given) refuse_negative_sizes(pattern);
    Nodes values;
    std::vector<Pattern> patterns;
    for (std::size_t at = 0; at < std::max(given.size(), rule_.inputs.size()); ++at) {
      const Port* port = at < rule_.inputs.size() ? &rule_.inputs[at] : nullptr;
      const SyntaxTree* pattern = at < given.size() ? &given[at]
                                  : covers_rest     ? &given.back()
                                                    : nullptr;
      const std::string_view text = pattern != nullptr ? pattern->text : tree.text;
      if (covers_rest && at + 1 >= given.size() && has_each(given.back())) {
        const bool is_first = at + 1 == given.size();
        patterns.push_back(is_first ? resolver_.repeated(given.back()[0]) : Pattern{});
        values.push_back(is_first ? inputs_from(at, text)
                                  : resolver_.constant(Value::none(), text));
        continue;
      }
      patterns.push_back(pattern != nullptr ? input_pattern(*pattern, port) : Pattern{});
      values.push_back(port != nullptr ? resolver_.slot_node(port->slot, text)
                                       : resolver_.constant(Value::none(), text));
    }
    Node* node = resolver_.make(Step::MatchInputs, tree.text, values);
    node->pattern = resolver_.keep(resolver_.group(patterns));
    return node;
  }

  const Node* output(const SyntaxTree& tree) {
    const bool spreads = has_mark(tree, "*");
    const SyntaxTree* contents = tree.find(Syntax::Default);
    const SyntaxTree* held = tree.find(Syntax::Holding);
    if (!spreads) refuse_negative_sizes(tree[0]);
    Node* node = resolver_.make(
        Step::Output, tree.text,
        {resolver_.expression(tree[spreads ? 1 : 0], spreads ? kLists : kLists | kTensors | kNone,
                              "an output"),
         contents != nullptr ? resolver_.contents((*contents)[0]) : nullptr,
         held != nullptr
             ? resolver_.expression((*held)[0], kLists | kTensors | kNone, "what is held")
             : nullptr});
    node->slot = static_cast<std::uint32_t>(spreads ? OutputForm::Spread : OutputForm::Repeated);
    return node;
  }

  const Node* outputs(const SyntaxTree& tree) {
    const Trees given = tree.children;
    const bool covers_rest = !given.empty() && has_mark(given.back(), "...");
    if (covers_rest ? given.size() > most_outputs_ + 1 : given.size() != most_outputs_) {
      return resolver_.mistake(tree.text,
                               fmt::format("the op has {}, but the arm gives {}",
                                           counted(most_outputs_, "output"), given.size()));
    }
    Nodes nodes;
    for (const SyntaxTree& one : given) nodes.push_back(output(one));
    nodes.resize(rule_.outputs.size(), nodes.empty() ? nullptr : nodes.back());
    for (std::size_t at = 0; at < std::min(given.size(), nodes.size()); ++at) {
      const bool is_list = rule_.outputs[at].is_list();
      if (rule_.outputs[at].is_packed && has_mark(given[at], "*")) {
        resolver_.mistake(given[at].text, "this output is one list; leave out the '*'");
      } else if (has_mark(given[at], "*") && !is_list) {
        resolver_.mistake(given[at].text, "'*' needs a list output in the signature, such as T...");
      } else if (is_list && op_.children.size() == 2 && !has_mark(given[at], "*") &&
                 !has_mark(given[at], "...")) {
        resolver_.mistake(given[at].text, "this output is a list; write 's...' or '*shapes'");
      }
    }
    return resolver_.make(Step::Outputs, tree.text, nodes);
  }

  const SyntaxTree& op_;
  const SyntaxTree& body_;
  const SyntaxTree& head_;
  Resolver resolver_;
  Rule rule_;
  /// Over all the heads.
  std::size_t most_inputs_ = 0;
  std::size_t most_outputs_ = 0;
  std::set<const SyntaxTree*> used_flops_;
  std::vector<SyntaxTree> other_statements_;
};

}  // namespace

Rule check_op(const SyntaxTree& tree, std::size_t head, const RuleFile& file, Scope& scope) {
  return OpChecker(tree, tree[head], file, scope).check();
}

}  // namespace dimly::detail
