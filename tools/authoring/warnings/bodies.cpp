// Follows names as the checker binds them, and notes where a binding does not do what it seems to.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "tools/authoring/warnings/review.hpp"

namespace dimly::detail {
namespace {

using TreeSpan = std::span<const SyntaxTree>;

struct Local {
  enum class Role : std::uint8_t {
    Attribute,  ///< Of an `attr` line.
    Implied,    ///< An attribute of the signature, `version` or `outputs`.
    Input,
    Parameter,
    Variable,
  };

  /// Where it is bound.
  std::string_view name;
  Role role = Role::Variable;
  FloatCause float_cause = {};
  /// It is one item of a pattern's brackets.
  bool is_size = false;
  /// How many `for` statements it is bound in.
  std::size_t loops = 0;
  /// Its last reading in the text so far.
  const char* read_at = nullptr;
  /// A binding in a loop that only hid it, which matters if it is read again.
  std::string_view dropped = {};
  Local* hidden = nullptr;

  bool is_attribute() const { return role == Role::Attribute || role == Role::Implied; }
};

bool may_be_slip_for(const Local& lone, const Local& other) {
  if (!look_alike(lone.name, other.name)) return false;
  // Of two names that each stand once, the later is blamed.
  const bool is_lone_too = other.role == Local::Role::Variable && other.read_at == nullptr;
  if (is_lone_too && other.name.data() > lone.name.data()) return false;
  // A list is often named by the plural of its item.
  const bool is_plural = lone.name.ends_with('s') != other.name.ends_with('s') &&
                         (lone.name.starts_with(other.name) || other.name.starts_with(lone.name));
  return !is_plural || (lone.is_size && other.is_size);
}

FloatCause float_cause_of_attribute(const SyntaxTree& attribute) {
  const SyntaxTree* kinds = attribute.find(Syntax::Kinds);
  const SyntaxTree* given = attribute.find(Syntax::Default);
  const bool is_float = kinds != nullptr
                            ? kinds->text == "float" || kinds->text == "[float]"
                            : given != nullptr && !FloatCauses().in((*given)[0]).empty();
  return is_float ? attribute[0].text : FloatCause();
}

/// Allowed values and a first version are checked even if nothing reads the attribute.
bool restricts_nodes(const SyntaxTree& tree) {
  return tree.kind == Syntax::String || tree.kind == Syntax::Version ||
         ((tree.kind == Syntax::Attribute || tree.kind == Syntax::Kinds) &&
          std::ranges::any_of(tree.children, restricts_nodes));
}

class BodyReview {
 public:
  BodyReview(FloatCauses& floats, Remarks& remarks) : floats_(floats), remarks_(remarks) {}

  void function(const SyntaxTree& tree) {
    for (const SyntaxTree& parameter : tree[1].children) {
      define({parameter.find(Syntax::Name)->text, Local::Role::Parameter});
    }
    const SyntaxTree* block = tree.find(Syntax::Block);
    if (block != nullptr) statements(block->children);
    if (&tree[2] != block) result(tree[2]);
    floats_.of_function[tree[0].text] = returned_float_;
    close_scope(0);
  }

  void op(const SyntaxTree& tree, const TypeSets& sets) {
    is_op_ = true;
    const SyntaxTree& body = tree.children.back();
    const std::vector<const Local*> attributes = define_attributes(tree, sets);
    for (const SyntaxTree& head : tree.children) {
      if (const SyntaxTree* inputs = head.find(Syntax::Inputs)) define_inputs(*inputs);
    }
    for (const SyntaxTree& line : body.children) {
      if (line.kind == Syntax::Binding || line.kind == Syntax::Require) statement(line);
      if (line.kind == Syntax::TypeLine) expression(line);
    }
    for (const SyntaxTree& line : body.children) {
      if (line.kind == Syntax::Arm) arm(line, body);
    }
    for (const Local* attribute : attributes) check_is_read(*attribute);
    close_scope(0);
  }

 private:
  // Names

  Local* find(std::string_view name) const {
    const auto found = newest_.find(name);
    return found != newest_.end() ? found->second : nullptr;
  }

  Local& define(Local local) {
    local.loops = loop_starts_.size();
    Local& added = locals_.emplace_back(local);
    added.hidden = std::exchange(newest_[added.name], &added);
    return added;
  }

  void close_scope(std::size_t mark) {
    for (std::size_t at = mark; at < locals_.size(); ++at) check_spelling(locals_[at]);
    forget_from(mark);
  }

  void forget_from(std::size_t mark) {
    for (; locals_.size() > mark; locals_.pop_back())
      newest_[locals_.back().name] = locals_.back().hidden;
  }

  void read(std::string_view name) {
    Local* local = find(name);
    if (local == nullptr) return;
    local->read_at = name.data();
    // An input hides an attribute only in the heads that have it.
    if (local->role == Local::Role::Input && local->hidden != nullptr)
      local->hidden->read_at = name.data();
    if (!local->dropped.empty()) warn_of_dropped(local->dropped);
    if (!local->float_cause.empty()) floats_.of_reading[name.data()] = local->float_cause;
  }

  /// Gives those that serve nothing unless they are read.
  std::vector<const Local*> define_attributes(const SyntaxTree& op, const TypeSets& sets) {
    for (const std::string_view name : {"version", "outputs"}) define({name, Local::Role::Implied});
    std::vector<const Local*> attributes;
    for (const SyntaxTree& line : op.children.back().children) {
      if (line.kind != Syntax::Attribute) continue;
      const Local& added =
          define({line[0].text, Local::Role::Attribute, float_cause_of_attribute(line)});
      if (!restricts_nodes(line)) attributes.push_back(&added);
    }
    for (const SignatureVariable& variable : variables_in_heads(op, sets)) {
      if (find(variable.name) == nullptr) define({variable.name, Local::Role::Implied});
      read(variable.name);
    }
    return attributes;
  }

  void define_inputs(const SyntaxTree& inputs) {
    for (const SyntaxTree& port : inputs.children) {
      const Local* earlier = find(port[0].text);
      if (earlier != nullptr && earlier->role == Local::Role::Input) continue;
      // An attribute of a head is part of a signature, and like an input need not be read.
      if (port.kind == Syntax::Port) {
        define({port[0].text, Local::Role::Input});
      } else if (earlier == nullptr) {
        define({port[0].text, Local::Role::Attribute, float_cause_of_attribute(port)});
        read(port[0].text);
      }
    }
  }

  // Patterns

  /// What the names of a pattern are bound to.
  struct Source {
    bool merges = true;
    /// The right side of a binding, where that may be meant to replace what the names stand for.
    const SyntaxTree* value = nullptr;
    FloatCause float_cause = {};
    bool is_size = false;
  };

  void bind_name(std::string_view name, const Source& source) {
    if (name == "_") return;
    Local* earlier = find(name);
    if (source.merges && earlier != nullptr && earlier->role != Local::Role::Input) {
      check_merge(name, *earlier, source);
      return read(name);
    }
    define({.name = name, .float_cause = source.float_cause, .is_size = source.is_size});
  }

  void pattern(const SyntaxTree& tree, Source source) {
    switch (tree.kind) {
      case Syntax::Name:
        return bind_name(tree.text, source);
      case Syntax::Required:
        expression(tree[0]);
        return check_size(floats_.in(tree[0]));
      case Syntax::At:
        expression(tree[1]);
        return pattern(tree[0], source);
      case Syntax::Each:
        return bind_name(tree[0].text, {.merges = false});
      default:
        return items(tree, source);
    }
  }

  void items(const SyntaxTree& tree, Source source) {
    const bool has_label = tree.kind == Syntax::Typed || tree.kind == Syntax::Container;
    source.merges = source.merges && tree.kind != Syntax::Tuple;
    source.is_size = tree.kind == Syntax::Brackets;
    const SyntaxTree* list = source.value != nullptr && source.value->kind == Syntax::List &&
                                     source.value->children.size() == tree.children.size()
                                 ? source.value
                                 : nullptr;
    for (std::size_t at = has_label ? 1 : 0; at < tree.children.size(); ++at) {
      Source own = source;
      if (list != nullptr) own.float_cause = floats_.in((*list)[at]);
      // `[n, k] = [n, 3]` means to leave `n` alone.
      if (list != nullptr && (*list)[at].text == tree[at].text) own.value = nullptr;
      pattern(tree[at], own);
    }
  }

  // Expressions

  void expression(const SyntaxTree& tree) {
    if (tree.kind == Syntax::Name) return read(tree.text);
    if (tree.kind == Syntax::Comprehension) return comprehension(tree);
    if (tree.kind == Syntax::Lambda) return lambda(tree);
    const bool has_label = tree.kind == Syntax::Call || tree.kind == Syntax::Keyword;
    for (const SyntaxTree& child : TreeSpan(tree.children).subspan(has_label ? 1 : 0))
      expression(child);
  }

  void lambda(const SyntaxTree& tree) {
    const std::size_t scope = locals_.size();
    for (const SyntaxTree& name : TreeSpan(tree.children).first(tree.children.size() - 1)) {
      define({name.text, Local::Role::Parameter});
    }
    expression(tree.children.back());
    close_scope(scope);
  }

  void comprehension(const SyntaxTree& tree) {
    const std::size_t scope = locals_.size();
    const SyntaxTree* from = tree.find(Syntax::From);
    if (from != nullptr) expression((*from)[1]);
    for (const SyntaxTree& clause : TreeSpan(tree.children).subspan(1)) {
      if (clause.kind == Syntax::For) expression(clause[1]);
      if (clause.kind == Syntax::For || clause.kind == Syntax::From) {
        bind_items(clause);
      } else {
        expression(clause);
      }
    }
    expression(tree[0]);
    close_scope(scope);
  }

  void bind_items(const SyntaxTree& clause) {
    pattern(clause[0], {.merges = false, .float_cause = floats_.in(clause[1])});
  }

  void result(const SyntaxTree& tree) {
    expression(tree);
    if (returned_float_.empty()) returned_float_ = floats_.in(tree);
  }

  void outputs(const SyntaxTree& tree) {
    for (const SyntaxTree& output : tree.children) {
      if (!is_op_) return result(output[0]);
      expression(output);
      check_size(floats_.in_shape(output[has_mark(output, "*") ? 1 : 0]));
    }
  }

  // Statements

  void arm(const SyntaxTree& tree, const SyntaxTree& body) {
    const std::size_t scope = locals_.size();
    if (const SyntaxTree* when = tree.find(Syntax::When)) expression(*when);
    pattern(*tree.find(Syntax::Patterns), {});
    const SyntaxTree* where = tree.find(Syntax::Block);
    if (where != nullptr) statements(where->children);
    outputs(*tree.find(Syntax::Outputs));
    const SyntaxTree* own = where != nullptr ? where->find(Syntax::Flops) : nullptr;
    if (const SyntaxTree* line = own != nullptr ? own : flops_line_for(tree, body)) flops(*line);
    close_scope(scope);
  }

  void flops(const SyntaxTree& line) {
    expression(line);
    if (const FloatCause cause = floats_.in(line[0]); !cause.empty()) {
      warn(cause, "this makes the flops a float, which is not counted; write // or use ceil()");
    }
  }

  void statements(TreeSpan lines) {
    for (const SyntaxTree& line : lines) statement(line);
  }

  void statement(const SyntaxTree& tree) {
    if (tree.kind == Syntax::Binding) return binding(tree);
    if (tree.kind == Syntax::If) return branches(tree);
    if (tree.kind == Syntax::For) return loop(tree);
    if (tree.kind == Syntax::Flops) return;
    tree.kind == Syntax::Return ? outputs(tree[0]) : expression(tree);
  }

  bool has_new_name(const SyntaxTree& tree) const {
    if (tree.kind == Syntax::Name) return find(tree.text) == nullptr;
    return std::ranges::any_of(tree.children,
                               [&](const SyntaxTree& part) { return has_new_name(part); });
  }

  void binding(const SyntaxTree& tree) {
    expression(tree[1]);
    const std::size_t scope = locals_.size();
    // In `[b, heads, d] = split(x, heads)` the pattern names the parts of a result.
    const bool names_parts = tree[1].kind == Syntax::Call && has_new_name(tree[0]);
    pattern(tree[0],
            {tree[0].kind != Syntax::Name, names_parts ? nullptr : &tree[1], floats_.in(tree[1])});
    for (std::size_t at = scope; at < locals_.size(); ++at) check_lasts(locals_[at]);
    if (tree.children.size() > 2) message(tree[2], scope);
  }

  /// A binding's message sees the names from before it.
  void message(const SyntaxTree& tree, std::size_t scope) {
    for (std::size_t at = locals_.size(); at-- > scope;)
      newest_[locals_[at].name] = locals_[at].hidden;
    expression(tree);
    for (std::size_t at = scope; at < locals_.size(); ++at)
      newest_[locals_[at].name] = &locals_[at];
  }

  /// The names that the ways of an `if` bind, each with the number of ways that do.
  using Bound = std::map<std::string_view, std::pair<Local, std::size_t>>;

  /// False if it returns.
  bool way(const SyntaxTree& block, Bound& bound) {
    const std::size_t scope = locals_.size();
    statements(block.children);
    const bool goes_on = block.find(Syntax::Return) == nullptr;
    for (std::size_t at = scope; goes_on && at < locals_.size(); ++at) {
      const Local& local = locals_[at];
      if (find(local.name) == &local)
        ++bound.try_emplace(local.name, local, 0).first->second.second;
    }
    // What lasts may still be read, so its spelling is not judged here.
    goes_on ? forget_from(scope) : close_scope(scope);
    return goes_on;
  }

  void branches(const SyntaxTree& tree) {
    Bound bound;
    const bool has_else = tree.children.size() % 2 != 0;
    std::size_t ways = has_else ? 0 : 1;
    for (const SyntaxTree& part : tree.children) {
      if (part.kind != Syntax::Block) expression(part);
      if (part.kind == Syntax::Block && way(part, bound)) ++ways;
    }
    const std::size_t scope = locals_.size();
    for (const auto& [name, each] : bound) {
      if (each.second < ways) define(each.first);
    }
    // These end here, or leave the older variable to stand for both.
    close_scope(scope);
    for (const auto& [name, each] : bound) {
      if (each.second == ways) define(each.first);
      if (Local* lasting = find(name)) lasting->float_cause = each.first.float_cause;
    }
  }

  void loop(const SyntaxTree& tree) {
    expression(tree[1]);
    const std::size_t scope = locals_.size();
    loop_starts_.push_back(tree[2].text.data());
    bind_items(tree);
    statements(tree[2].children);
    close_scope(scope);
    loop_starts_.pop_back();
  }

  // The warnings

  void warn(std::string_view at, std::string message) {
    remarks_.emplace(at.data(), std::move(message));
  }

  void warn_of_dropped(std::string_view name) {
    warn(name,
         fmt::format("this value of '{0}' is dropped at the end of each turn of 'for'; to carry "
                     "it on, use sum(), product() or fold(... for x in xs from {0} = START)",
                     name));
  }

  /// A name that is new to a loop may well hide one outside it, if that one is no longer wanted.
  void check_lasts(const Local& local) {
    Local* outer = local.hidden;
    if (outer == nullptr || outer->loops == loop_starts_.size()) return;
    outer->dropped = local.name;
    if (outer->read_at >= loop_starts_[outer->loops]) warn_of_dropped(local.name);
  }

  void check_merge(std::string_view name, const Local& earlier, const Source& source) {
    if (earlier.is_attribute()) {
      warn(name,
           fmt::format("'{0}' is also an attribute, so this pattern requires its value; choose "
                       "another name, or write ({0}) if that is meant",
                       name));
    } else if (source.value != nullptr && earlier.read_at >= source.value->text.data()) {
      warn(name,
           fmt::format("'{0}' is already bound, so this requires its old and its new value to be "
                       "equal; to bind it anew, write '{0} = ...' or 'a, b = ...' without brackets",
                       name));
    }
  }

  void check_is_read(const Local& attribute) {
    if (attribute.read_at != nullptr) return;
    warn(attribute.name,
         fmt::format(
             "the attribute '{0}' is never read; if it cannot affect a shape, write 'ignore {0}'",
             attribute.name));
  }

  void check_size(FloatCause cause) {
    if (cause.empty()) return;
    warn(
        cause,
        cause == "/"
            ? "'/' gives a float, which cannot be a size; write // to round down, or use ceil()"
            : fmt::format("{} makes a size a float; round the size with floor(), ceil() or round()",
                          cause));
  }

  void check_spelling(const Local& lone) {
    // The search is quadratic, and no real rule comes near this.
    constexpr std::size_t kMostNames = 200;
    if (lone.role != Local::Role::Variable || lone.read_at != nullptr || lone.hidden != nullptr ||
        lone.name.starts_with('_') || locals_.size() > kMostNames) {
      return;
    }
    for (const Local& other : locals_) {
      if (!may_be_slip_for(lone, other)) continue;
      return warn(
          lone.name,
          fmt::format("'{}' is used only here; did you mean '{}'? If it needs no name, write ?",
                      lone.name, other.name));
    }
  }

  FloatCauses& floats_;
  Remarks& remarks_;
  bool is_op_ = false;
  /// Those in scope, oldest first.
  std::deque<Local> locals_;
  std::unordered_map<std::string_view, Local*> newest_;
  /// Where the bodies of the enclosing `for` statements start.
  std::vector<const char*> loop_starts_;
  FloatCause returned_float_;
};

}  // namespace

void review_bodies(TreeSpan declarations, const TypeSets& sets, Remarks& remarks) {
  FloatCauses floats;
  // Functions come first, so that the ops know which of them give floats.
  for (const SyntaxTree& tree : declarations) {
    if (tree.kind == Syntax::Function) BodyReview(floats, remarks).function(tree);
  }
  for (const SyntaxTree& tree : declarations) {
    if (tree.kind == Syntax::Op) BodyReview(floats, remarks).op(tree, sets);
  }
}

}  // namespace dimly::detail
