#include "interpreter/checker/signatures.hpp"

#include "interpreter/evaluator/attributes.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

using Base = AttributeKind::Base;
using Count = Port::Count;
using Kind = Value::Kind;

Kinds value_kinds(const AttributeSlot& attribute) {
  static constexpr auto kOfBase =
      std::to_array<Kinds>({kIntegers, kNumbers, kTruths, kNumbers, kStrings, kDTypes, kLists,
                            kTensors, kinds(Kind::Function), kAnyKind});
  Kinds all = attribute.fallback.is_none() ? kNone : 0;
  for (const auto [base, lists] : attribute.kinds) {
    all |= lists != 0 ? kLists : kOfBase[static_cast<std::size_t>(base)];
  }
  return all != 0 ? all : kAnyKind;
}

AttributeKind kind_of(Value value) {
  switch (value.kind) {
    case Kind::Int:
      return {Base::Int};
    case Kind::Float:
      return {Base::Float};
    case Kind::Bool:
      return {Base::Bool};
    case Kind::String:
      return {Base::String};
    case Kind::DType:
      return {Base::DType};
    case Kind::List: {
      AttributeKind kind = value.size != 0 ? kind_of(value.first[0]) : AttributeKind{};
      ++kind.lists;
      return kind;
    }
    default:
      return {};
  }
}

/// What stands in a head's parentheses: its inputs, then its own attributes.
std::pair<Trees, Trees> parts_of_head(const SyntaxTree& head) {
  const SyntaxTree* inputs = head.kind == Syntax::Head ? head.find(Syntax::Inputs) : nullptr;
  const Trees all = inputs != nullptr ? Trees(inputs->children) : Trees();
  const auto first = std::ranges::find(all, Syntax::Attribute, &SyntaxTree::kind);
  return {{all.begin(), first}, {first, all.end()}};
}

Trees attributes_of(const SyntaxTree& head) { return parts_of_head(head).second; }

class SignatureChecker {
 public:
  SignatureChecker(const SyntaxTree& op, const SyntaxTree& head, const RuleFile& file, Scope& scope,
                   Resolver& resolver, Rule& rule)
      : op_(op),
        body_(op.children.back()),
        head_(head),
        file_(file),
        scope_(scope),
        resolver_(resolver),
        rule_(rule) {}

  void check() {
    // Every head checks the whole op again.
    resolver_.spend(head_.text, op_.text.size() / 8 + file_.ignored.size());
    rule_.ignored = file_.ignored;
    for (const SyntaxTree& own : attributes_of(head_)) attribute(own);
    for (const SyntaxTree& line : body_.children) {
      if (line.kind == Syntax::Attribute) attribute(line);
      if (line.kind != Syntax::Ignore) continue;
      for (const SyntaxTree& name : line.children) rule_.ignored.push_back(name.text);
    }
    for (const SyntaxTree& line : body_.children) {
      if (line.kind == Syntax::TypeLine) type_line(line);
    }
    for (const SyntaxTree& tree : ports_of(head_, Syntax::Inputs))
      rule_.inputs.push_back(port(tree, true));
    for (const SyntaxTree& tree : ports_of(head_, Syntax::Results))
      rule_.outputs.push_back(port(tree, false));
    if (const SyntaxTree* arm = body_.find(Syntax::Arm)) imply_ports(*arm);
    define_names();
    find_wordings();
  }

 private:
  std::uint32_t find(std::string_view name) const {
    resolver_.spend(head_.text, rule_.attributes.size() / 8);
    const auto found = std::ranges::find(rule_.attributes, name, &AttributeSlot::name);
    return found != rule_.attributes.end()
               ? static_cast<std::uint32_t>(found - rule_.attributes.begin())
               : kNoSlot;
  }

  void attribute(const SyntaxTree& tree) {
    AttributeSlot slot{.name = tree[0].text, .since = version_of(tree)};
    if (find(slot.name) != kNoSlot) {
      resolver_.mistake(slot.name, fmt::format("there is already an attribute '{}'", slot.name));
    }
    if (const SyntaxTree* kinds = tree.find(Syntax::Kinds)) add_kinds(*kinds, 0, slot);
    if (has_mark(tree, "?")) slot.fallback = Value::none();
    if (const SyntaxTree* given = tree.find(Syntax::Default)) set_default((*given)[0], slot);
    if (slot.kinds.empty()) slot.kinds.emplace_back();
    rule_.attributes.push_back(std::move(slot));
  }

  void add_kinds(const SyntaxTree& tree, std::uint8_t lists, AttributeSlot& slot) {
    for (const SyntaxTree& kind : tree.children) {
      const std::string_view name = kind.text == "type" ? "tensor" : kind.text;
      const auto known = std::ranges::find(kAttributeKindNames, name);
      if (kind.kind == Syntax::Kinds) {
        add_kinds(kind, lists + 1, slot);
      } else if (kind.kind == Syntax::String) {
        if (slot.choices.empty()) slot.kinds.push_back({Base::String, lists});
        slot.choices.push_back(
            literal_value(kind, file_, scope_).value_or(Value::string("")).text());
      } else if (known != kAttributeKindNames.end()) {
        slot.kinds.push_back({static_cast<Base>(known - kAttributeKindNames.begin()), lists});
      } else {
        resolver_.mistake(kind.text, fmt::format("unknown kind '{}'{}", name,
                                                 suggestion(name, kAttributeKindNames)));
      }
    }
  }

  void set_default(const SyntaxTree& tree, AttributeSlot& slot) {
    const std::optional<Value> value = literal_value(tree, file_, scope_);
    if (!value) {
      resolver_.mistake(tree.text, "a default must be a constant");
      return;
    }
    slot.fallback = *value;
    if (slot.kinds.empty())
      slot.kinds.push_back(value->is_unknown() ? AttributeKind{Base::Shape} : kind_of(*value));
    if (value->is_none()) return;
    for (const AttributeKind kind : slot.kinds) {
      slot.fallback = coerce(scope_.context(), *value, kind);
      if (!slot.fallback.is_failed()) return;
    }
    resolver_.mistake(tree.text,
                      fmt::format("this default is not of kind {}", to_text(slot.kinds)));
  }

  std::uint32_t constrain(const SyntaxTree& members) {
    rule_.constraints.push_back(check_type_set(members, file_, scope_));
    return static_cast<std::uint32_t>(rule_.constraints.size() - 1);
  }

  /// The slot of a type variable, a list of types or a count.
  std::uint32_t variable(std::string_view name, AttributeKind kind, bool from_inputs) {
    if (find(name) == kNoSlot)
      rule_.attributes.push_back({.name = name, .kinds = {kind}, .is_implied = true});
    AttributeSlot& slot = rule_.attributes[find(name)];
    if (kind.base == Base::DType && kind.lists == 0 && slot.fallback.is_failed())
      slot.fallback = Value();
    const auto differs = [&](AttributeKind declared) {
      return declared.lists != kind.lists ||
             (declared.base != kind.base && declared.base != Base::Any);
    };
    if (std::ranges::all_of(slot.kinds, differs)) {
      resolver_.mistake(name, fmt::format("'{}' must be of kind {} here, but is {}", name,
                                          to_text(std::span(&kind, 1)), to_text(slot.kinds)));
    }
    if (slot.kinds.size() == 1) slot.kinds[0] = kind;
    if (from_inputs && !std::exchange(slot.from_inputs, true)) rule_.inferred.push_back(find(name));
    return find(name);
  }

  void type_line(const SyntaxTree& tree) {
    resolver_.spend(tree.text, (op_.text.size() - body_.text.size()) / 32);
    const bool is_list = std::ranges::any_of(op_.children, [&](const SyntaxTree& head) {
      const auto lists_it = [&](const SyntaxTree& port) {
        return has_mark(port, "*") && port.find(Syntax::TypeUnion)->text == tree[0].text;
      };
      return std::ranges::any_of(ports_of(head, Syntax::Inputs), lists_it) ||
             std::ranges::any_of(ports_of(head, Syntax::Results), lists_it);
    });
    const bool is_computed = tree.find(Syntax::Default) != nullptr;
    const std::uint32_t slot = variable(
        tree[0].text, {Base::DType, static_cast<std::uint8_t>(is_list ? 1 : 0)}, is_computed);
    if (const SyntaxTree* members = tree.find(Syntax::TypeUnion)) {
      rule_.attributes[slot].constraint = constrain(*members);
    }
  }

  std::optional<ScalarType> fixed_type(const SyntaxTree& type) {
    const auto value =
        type.children.size() == 1 ? literal_value(type[0][0], file_, scope_) : std::nullopt;
    const bool is_fixed = value && value->is(Kind::DType) && find(type[0][0].text) == kNoSlot;
    return is_fixed ? std::optional(value->dtype) : std::nullopt;
  }

  bool is_variable(const SyntaxTree& type) {
    const std::string_view name = type[0][0].text;
    if (type.children.size() != 1) return false;
    if (find(name) != kNoSlot) return true;
    if (scope_.type_set(name, file_) != nullptr) return false;
    // Other names are taken for element types, so that a misspelt one is noticed.
    return (name[0] >= 'A' && name[0] <= 'Z') || name.find("type") != std::string_view::npos ||
           name.find('_') != std::string_view::npos;
  }

  /// Notes the containers of a type in the port, and gives the type within them.
  const SyntaxTree& unwrap(const SyntaxTree& type, Port& port, bool is_input) {
    const SyntaxTree& member = type[0];
    const SyntaxTree* inner = member.find(Syntax::TypeUnion);
    if (type.children.size() != 1 || inner == nullptr) return type;
    static constexpr auto kNames =
        std::to_array<std::string_view>({"seq", "optional", "sparse", "map"});
    const auto known = std::ranges::find(kNames, member[0].text);
    const bool is_map = member[0].text == "map";
    if (known == kNames.end() || std::ranges::count(member.children, Syntax::TypeUnion,
                                                    &SyntaxTree::kind) != (is_map ? 2 : 1)) {
      resolver_.mistake(
          member.text,
          "expected seq(T), optional(T), sparse(T) or map(K, V), or list(T) around the whole");
      return *inner;
    }
    port.containers.push_back(
        static_cast<Type::Kind>(static_cast<int>(Type::Kind::Sequence) + (known - kNames.begin())));
    if (!is_map) return unwrap(*inner, port, is_input);
    port.fixed_key = fixed_type(*inner).value_or(ScalarType::Undefined);
    if (is_variable(*inner)) port.key_slot = variable((*inner)[0][0].text, {Base::DType}, is_input);
    return unwrap(member[2], port, is_input);
  }

  /// The same for `list(T)` and `list(T?)`.
  const SyntaxTree& unwrap_list(const SyntaxTree& type, Port& port) {
    const SyntaxTree& member = type[0];
    const auto arguments =
        std::ranges::count(member.children, Syntax::TypeUnion, &SyntaxTree::kind);
    if (type.children.size() != 1 || member[0].text != "list" || arguments != 1) return type;
    if (port.is_list()) {
      resolver_.mistake(member.text,
                        "list(T) is one value that holds any number; leave out the count");
    }
    port.is_packed = true;
    port.allows_gaps = has_mark(member, "?");
    return member[1];
  }

  /// Whether a type ends in `| number`, and no set of types has that name.
  bool allows_number(const SyntaxTree& type) {
    return type.children.size() > 1 && type.children.back().text == "number" &&
           scope_.type_set("number", file_) == nullptr;
  }

  /// Declares the attribute of a `T | number`, and gives the `T`.
  SyntaxTree without_number(SyntaxTree type, Port& port, bool is_input) {
    if (!is_input || port.is_list() || type[0][0].text == "list") {
      resolver_.mistake(type.children.back().text, "only a single input can be a number");
    } else if (find(port.name) != kNoSlot) {
      resolver_.mistake(port.name, fmt::format("there is already an attribute '{}'", port.name));
    }
    port.number_slot = static_cast<std::uint32_t>(rule_.attributes.size());
    rule_.attributes.push_back(
        {.name = port.name, .kinds = {{Base::Number}}, .fallback = Value::none()});
    type.children.pop_back();
    type.text = {type.text.data(), grammar::end_of(type.children.back().text)};
    return type;
  }

  Port port(const SyntaxTree& tree, bool is_input) {
    Port port;
    if (const SyntaxTree* name = tree.find(Syntax::Name)) port.name = name->text;
    resolver_.spend(tree.text, rule_.inputs.size() / 8);
    if (is_input && std::ranges::count(rule_.inputs, port.name, &Port::name) != 0) {
      resolver_.mistake(port.name, fmt::format("there is already an input '{}'", port.name));
    }
    port.count = has_mark(tree, "*")     ? Count::PerType
                 : has_mark(tree, "...") ? Count::Any
                 : has_mark(tree, "?")   ? Count::Optional
                                         : Count::One;
    if (const SyntaxTree* count = tree.find(Syntax::Count)) {
      port.count = Count::Counted;
      port.count_slot = variable(count->text, {Base::Int}, is_input);
    }
    const SyntaxTree* outer = tree.find(Syntax::TypeUnion);
    SyntaxTree tensor_type;
    if (outer != nullptr && allows_number(*outer))
      outer = &(tensor_type = without_number(*outer, port, is_input));
    if (outer != nullptr) outer = &unwrap_list(*outer, port);
    const SyntaxTree* type = outer != nullptr ? &unwrap(*outer, port, is_input) : nullptr;
    if (port.count == Count::PerType) {
      port.type_slot = variable((*type)[0][0].text, {Base::DType, 1}, is_input);
    } else if (type == nullptr || type->text == "any") {
      port.takes_anything = port.containers.empty();
    } else if (is_variable(*type)) {
      port.type_slot = variable((*type)[0][0].text, {Base::DType}, is_input);
    } else {
      port.fixed_type = fixed_type(*type).value_or(ScalarType::Undefined);
      if (rule_.is_checked || port.fixed_type == ScalarType::Undefined)
        port.constraint = constrain(*type);
    }
    if (port.type_slot != kNoSlot) port.constraint = rule_.attributes[port.type_slot].constraint;
    return port;
  }

  /// Without a signature, the first arm says how many inputs and outputs there are.
  void imply_ports(const SyntaxTree& arm) {
    if (head_.find(Syntax::Inputs) != nullptr || head_.find(Syntax::Results) != nullptr) return;
    for (const SyntaxTree& pattern : arm.find(Syntax::Patterns)->children) {
      const bool repeats = pattern.kind == Syntax::Repeat;
      rule_.inputs.push_back({.count = repeats ? Count::Any : Count::One, .takes_anything = true});
    }
    for (const SyntaxTree& other : body_.children) {
      if (other.kind != Syntax::Arm) continue;
      const Trees patterns = other.find(Syntax::Patterns)->children;
      for (std::size_t at = 0; at < std::min(patterns.size(), rule_.inputs.size()); ++at) {
        if (patterns[at].text == "_") rule_.inputs[at].count = Count::Optional;
      }
    }
    for (const SyntaxTree& output : arm.find(Syntax::Outputs)->children) {
      const bool is_list = has_mark(output, "*") || has_mark(output, "...");
      rule_.outputs.push_back({.count = is_list ? Count::Any : Count::One, .takes_anything = true});
    }
  }

  void find_wordings() {
    for (std::size_t at = 0; at < kWordings.size(); ++at) {
      const Function* own = scope_.function(kWordings[at].function, file_);
      if (own != nullptr && own->parameters.size() == kWordings[at].subjects)
        rule_.wordings[at] = own;
    }
  }

  /// What only other heads declare is `none` here.
  void define_absent_names() {
    const Node* none = resolver_.constant(Value::none(), head_.text);
    Node* absent = resolver_.arena().make(*none);
    absent->may_be = kAnyKind;
    for (const SyntaxTree& head : op_.children) {
      for (const SyntaxTree& own : attributes_of(head)) resolver_.define({own[0].text, absent});
      for (const Syntax side : {Syntax::Results, Syntax::Inputs}) {
        for (const SyntaxTree& port : ports_of(head, side)) {
          const SyntaxTree* type = port.find(Syntax::TypeUnion);
          if (const SyntaxTree* count = port.find(Syntax::Count))
            resolver_.define({count->text, absent});
          if (type != nullptr && is_variable(*type)) resolver_.define({(*type)[0][0].text, absent});
          if (side == Syntax::Inputs) resolver_.define({port[0].text, absent, true});
        }
      }
    }
  }

  void define_names() {
    if (op_.children.size() > 2) define_absent_names();
    resolver_.new_slots(rule_.bound_slots());
    resolver_.is_fixed_slot.assign(rule_.bound_slots(), true);
    const auto special = [&](std::string_view name, std::size_t slot) {
      resolver_.define({name, resolver_.slot_node(static_cast<std::uint32_t>(slot), head_.text,
                                                  kIntegers | kNone)});
    };
    special("version", rule_.version_slot());
    special("outputs", rule_.outputs_slot());
    for (std::uint32_t slot = 0; slot < rule_.attributes.size(); ++slot) {
      const AttributeSlot& attribute = rule_.attributes[slot];
      Node* node = resolver_.make(attribute.fallback.is_failed() ? Step::Attribute : Step::Slot,
                                  attribute.name, {}, value_kinds(attribute));
      node->slot = slot;
      node->constant = Value::string(attribute.name);
      if (op_.children.size() > 2) node->may_be = may_be_across_heads(attribute.name, node->may_be);
      rule_.attributes[slot].is_of_other_head = attribute.is_implied && !is_used_by_port(slot) &&
                                                resolver_.lookup(attribute.name) != nullptr;
      resolver_.define({attribute.name, node});
      resolver_.is_fixed_slot[slot] = !attribute.from_inputs;
    }
    for (Port& port : rule_.inputs) {
      port.slot = resolver_.new_slots();
      const Kinds own =
          (port.gives_list() ? kLists : kTensors) | (port.count == Count::Optional ? kNone : 0);
      const Kinds may_be = op_.children.size() > 2 ? kAnyKind : own;
      if (!port.name.empty()) resolver_.define({port.name, reader_of(port, may_be), true});
    }
    const auto is_plain = [](const Port& port) { return port.count == Count::One; };
    rule_.has_plain_inputs = std::ranges::all_of(rule_.inputs, [&](const Port& port) {
      return is_plain(port) && !port.is_packed && port.number_slot == kNoSlot;
    });
    rule_.has_plain_outputs = std::ranges::all_of(rule_.outputs, is_plain);
  }

  bool is_used_by_port(std::uint32_t slot) const {
    const auto uses_it = [&](const Port& port) {
      return port.type_slot == slot || port.key_slot == slot || port.count_slot == slot;
    };
    return std::ranges::any_of(rule_.inputs, uses_it) ||
           std::ranges::any_of(rule_.outputs, uses_it);
  }

  const Node* reader_of(const Port& port, Kinds may_be) {
    const Node* input = resolver_.slot_node(port.slot, port.name, may_be);
    if (port.number_slot == kNoSlot) return input;
    const Node* number = resolver_.slot_node(port.number_slot, port.name, kNumbers | kNone);
    Node* either = resolver_.make(Step::Default, port.name, {number, input}, may_be | kNumbers);
    // A name is known by its slot, which also tells that its value varies from run to run.
    either->slot = port.slot;
    return either;
  }

  /// An attribute that is something else in another head may be tested for either.
  Kinds may_be_across_heads(std::string_view name, Kinds own) const {
    const Resolver::Variable* other = resolver_.lookup(name);
    const auto is_named = [&](const SyntaxTree& attribute) { return attribute[0].text == name; };
    const bool differs = (other != nullptr && other->is_input) ||
                         std::ranges::any_of(attributes_of(head_), is_named);
    return differs ? kAnyKind : own;
  }

  const SyntaxTree& op_;
  const SyntaxTree& body_;
  const SyntaxTree& head_;
  const RuleFile& file_;
  Scope& scope_;
  Resolver& resolver_;
  Rule& rule_;
};

}  // namespace

Trees ports_of(const SyntaxTree& head, Syntax side) {
  if (side == Syntax::Inputs) return parts_of_head(head).first;
  const SyntaxTree* ports = head.kind == Syntax::Head ? head.find(side) : nullptr;
  return ports != nullptr ? Trees(ports->children) : Trees();
}

void check_signature(const SyntaxTree& op, const SyntaxTree& head, const RuleFile& file,
                     Scope& scope, Resolver& resolver, Rule& rule) {
  SignatureChecker(op, head, file, scope, resolver, rule).check();
}

}  // namespace dimly::detail
