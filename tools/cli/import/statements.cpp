#include "statements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expressions.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::cli::cxx {
namespace {

using List = Attribute::List;

/// A `NodeDef`, or its builder.
struct NodeDef {
  Attributes attributes;
  /// The notation has types on the inputs, where TensorFlow derives attributes from them.
  std::vector<ScalarType> input_types;
};

/// A `ShapeInferenceTestOp`.
struct TestOp {
  std::string name;
  std::optional<std::int64_t> version = {};
  NodeDef node = {};
  std::vector<Variable> input_tensors = {};
  /// Each points to a list of pairs of a shape's text and an element type.
  std::vector<Variable> handles = {};
};

class Converter {
 public:
  explicit Converter(std::span<const Token> body) : cursor_(body) {}

  std::string convert() && {
    while (!cursor_.at_end()) statement();
    return std::move(output_);
  }

 private:
  struct Scope {
    std::map<std::string, Variable> variables;
    std::map<std::string, std::shared_ptr<TestOp>> ops;
    std::map<std::string, std::shared_ptr<NodeDef>> builders;
  };

  void statement() {
    if (cursor_.accept(";")) return;
    if (cursor_.accept("{")) return open_block();
    if (cursor_.accept("}")) return close_block();
    refuse_control_flow();
    const std::string first(cursor_.peek().text);
    if (ops_.contains(first)) {
      change_op(op_named());
    } else if (cursor_.accept("( *")) {
      overwrite_attribute();
    } else if (builders_.contains(first)) {
      build_node();
    } else if (code_.variables.contains(first)) {
      change_variable(*code_.variable(cursor_.word()));
    } else {
      call_or_declaration();
    }
    // These macros are blocks, and so need no semicolon.
    if (!first.starts_with("INFER_")) cursor_.expect(";");
  }

  void refuse_control_flow() const {
    const std::string_view word = cursor_.peek().text;
    if (word == "for" || word == "while" || word == "do") cursor_.give_up("it has a loop");
    if (word == "if" || word == "switch" || word == "return") cursor_.give_up("it has a branch");
    if (word.starts_with('#')) cursor_.give_up("it has a preprocessor line");
  }

  void open_block() {
    if (outer_.size() >= Limits().nesting) cursor_.give_up("its blocks are nested too deeply");
    outer_.push_back({code_.variables, ops_, builders_});
  }

  void close_block() {
    if (outer_.empty()) cursor_.give_up("its braces and brackets do not match");
    code_.variables = std::move(outer_.back().variables);
    ops_ = std::move(outer_.back().ops);
    builders_ = std::move(outer_.back().builders);
    outer_.pop_back();
  }

  void call_or_declaration() {
    while (cursor_.accept("const") || cursor_.accept("constexpr") || cursor_.accept("static")) {
    }
    if (starts_builder()) return static_cast<void>(build_node());
    const TypeName type = code_.type_name();
    if (type.name.ends_with("TensorShape") && cursor_.peek().kind != Token::Kind::Word) {
      const Attribute shape = code_.construct(type);
      cursor_.expect(". AsProto (");
      return store_proto(shape);
    }
    if (!cursor_.accept("(")) return declare(type);
    call(type.name);
    cursor_.expect(")");
  }

  void call(const std::string& function) {
    if (function == "INFER_OK") return infer_ok();
    if (function == "INFER_ERROR") return infer_error();
    if (function == "AddNodeAttr") {
      auto attribute = name_and_value();
      cursor_.expect(",");
      return set(node_of_op().node.attributes, std::move(attribute));
    }
    if (function == "FillValues") {
      const Variable tensor = target();
      cursor_.expect(",");
      return code_.fill(as_type(*tensor), code_.value());
    }
    const bool checks_status = function.ends_with("CHECK_OK") || function.ends_with("ASSERT_OK") ||
                               function.ends_with("EXPECT_OK");
    if (checks_status && starts_builder()) return static_cast<void>(build_node());
    cursor_.give_up(fmt::format("it calls {}", function));
  }

  void declare(const TypeName& type) {
    while (cursor_.accept("*") || cursor_.accept("const")) {
    }
    const std::string name = cursor_.word();
    if (type.name == "ShapeInferenceTestOp") {
      const auto op_name = code_.as<std::string>(code_.construct({"string", ""}));
      ops_[name] = std::make_shared<TestOp>(TestOp{op_name});
      return;
    }
    const bool is_assigned = cursor_.accept("=");
    if (type.name == "NodeDefBuilder" || (is_assigned && starts_builder())) {
      if (!is_assigned) skip_arguments();
      builders_[name] = std::make_shared<NodeDef>(is_assigned ? build_node() : NodeDef());
      return;
    }
    const bool is_array = !is_assigned && cursor_.accept("[");
    if (is_array) code_.values_until("]");
    if (is_array) cursor_.expect("=");
    const Attribute value = is_array      ? code_.convert({"vector", type.name}, code_.value())
                            : is_assigned ? code_.convert(type, code_.value())
                                          : code_.construct(type);
    code_.variables[name] = std::make_shared<Attribute>(value);
  }

  // Variables

  void change_variable(Attribute& variable) {
    if (cursor_.accept("=")) {
      const bool was_shape = std::holds_alternative<Type>(variable.value);
      variable = code_.convert({was_shape ? "TensorShape" : "auto", ""}, code_.value());
    } else if (cursor_.accept(". AsProto (")) {
      store_proto(variable);
    } else if (List* items = std::get_if<List>(&variable.value)) {
      change_list(*items);
    } else if (as_type(variable).contents) {
      set_element(as_type(variable));
    } else {
      change_shape(as_type(variable));
    }
  }

  void change_list(List& items) {
    if (cursor_.accept(". clear ( )")) return items.clear();
    if (cursor_.accept(". reserve (")) return static_cast<void>(code_.values_until(")"));
    if (!cursor_.accept(". push_back (")) cursor_.expect(". emplace_back (");
    const List arguments = code_.values_until(")");
    items.push_back(arguments.size() == 1 ? arguments[0] : arguments);
  }

  void change_shape(Type& shape) {
    if (cursor_.accept(". Clear ( )")) {
      shape = Type::tensor(ScalarType::Undefined, {});
    } else if (cursor_.accept(". set_unknown_rank ( true )")) {
      shape = {};
    } else {
      if (!cursor_.accept(". AddDim (")) cursor_.expect(". add_dim ( ) -> set_size (");
      const auto size = code_.next<std::int64_t>();
      shape.dims.push_back(size < 0 ? Dim() : Dim(size));
      cursor_.expect(")");
    }
  }

  /// `.scalar<T>()() = x`, `.flat<T>()(i) = x` or `.vec<T>()(i) = x`.
  void set_element(Type& tensor) {
    cursor_.expect(".");
    const std::string view = code_.type_name().name;
    if (view != "scalar" && view != "flat" && view != "vec") cursor_.give_up_here();
    cursor_.expect("( ) (");
    std::vector<Element>& elements = tensor.contents->elements;
    const std::int64_t at = view == "scalar" ? 0 : code_.next<std::int64_t>();
    cursor_.expect(") =");
    elements[checked(at, elements.size())] = code_.element(code_.value(), tensor.dtype);
  }

  void store_proto(const Attribute& shape) {
    *target() = shape;
    cursor_.expect(")");
  }

  Variable target() {
    cursor_.expect("&");
    return code_.variable(cursor_.word());
  }

  Type& as_type(Attribute& variable) const {
    if (Type* type = std::get_if<Type>(&variable.value)) return *type;
    cursor_.give_up_here();
  }

  std::size_t checked(std::int64_t index, std::size_t size) const {
    if (index < 0 || static_cast<std::size_t>(index) >= size)
      cursor_.give_up("an index is out of range");
    return static_cast<std::size_t>(index);
  }

  // Ops

  TestOp& op_named() {
    const auto found = ops_.find(std::string(cursor_.peek().text));
    if (found == ops_.end()) cursor_.give_up_here();
    cursor_.take();
    return *found->second;
  }

  /// `&op.node_def`
  TestOp& node_of_op() {
    cursor_.expect("&");
    TestOp& op = op_named();
    cursor_.expect(". node_def");
    return op;
  }

  void change_op(TestOp& op) {
    if (cursor_.accept(". name =")) {
      op.name = code_.next<std::string>();
    } else if (cursor_.accept(". graph_def_version =")) {
      op.version = code_.next<std::int64_t>();
    } else if (cursor_.accept(". input_tensors")) {
      change_pointers(op.input_tensors);
    } else if (cursor_.accept(". input_resource_handle_shapes_and_types")) {
      change_pointers(op.handles);
    } else {
      cursor_.accept(".");
      cursor_.give_up_here();
    }
  }

  void change_pointers(std::vector<Variable>& tensors) {
    if (cursor_.accept(". clear ( )")) return tensors.clear();
    if (cursor_.accept("[") || cursor_.accept(". at (")) {
      const std::size_t at = checked(code_.next<std::int64_t>(), tensors.size());
      if (!cursor_.accept("] =")) cursor_.expect(") =");
      tensors[at] = code_.pointer();
    } else if (cursor_.accept("= {")) {
      for (tensors.clear(); !cursor_.accept("}"); cursor_.accept(","))
        tensors.push_back(code_.pointer());
    } else if (cursor_.accept(". resize (")) {
      const std::size_t count = checked(code_.next<std::int64_t>(), kMostItems);
      tensors.resize(count, cursor_.accept(",") ? code_.pointer() : nullptr);
      cursor_.expect(")");
    } else {
      if (!cursor_.accept(". emplace_back (")) cursor_.expect(". push_back (");
      tensors.push_back(code_.pointer());
      cursor_.expect(")");
    }
  }

  /// `op.node_def.mutable_attr())["name"].set_i(value)`
  void overwrite_attribute() {
    Attributes& attributes = op_named().node.attributes;
    cursor_.expect(". node_def . mutable_attr ( ) ) [");
    const auto name = code_.next<std::string>();
    cursor_.expect("] .");
    if (!cursor_.peek().text.starts_with("set_")) cursor_.give_up_here();
    const std::string setter = cursor_.word();
    cursor_.expect("(");
    std::erase_if(attributes, [&](const auto& attribute) { return attribute.first == name; });
    attributes.emplace_back(
        name, code_.convert({setter == "set_f" ? "float" : "auto", ""}, code_.value()));
    cursor_.expect(")");
  }

  // Nodes

  bool starts_builder() const {
    Cursor ahead = cursor_;
    if (!ahead.accept(":: tensorflow ::")) ahead.accept("tensorflow ::");
    return ahead.accept("NodeDefBuilder (") || builders_.contains(std::string(ahead.peek().text));
  }

  void skip_arguments() {
    cursor_.expect("(");
    for (int open = 1; open > 0;) {
      const std::string_view text = cursor_.take().text;
      open += text == "(" ? 1 : text == ")" ? -1 : 0;
    }
  }

  /// A new builder or a named one, then any of `.Input(...)`, `.Attr(...)` and `.Finalize(...)`.
  NodeDef build_node() {
    const auto named = builders_.find(code_.type_name().name);
    NodeDef unnamed;
    NodeDef& node = named == builders_.end() ? unnamed : *named->second;
    if (named == builders_.end()) skip_arguments();
    while (cursor_.accept(".")) follow_method(node);
    return node;
  }

  void follow_method(NodeDef& node) {
    if (cursor_.accept("Input (")) return add_input(node.input_types);
    if (cursor_.accept("Attr (")) {
      set(node.attributes, name_and_value());
    } else if (!cursor_.accept("IgnoreError (")) {
      cursor_.expect("Finalize (");
      node_of_op().node = node;
    }
    cursor_.expect(")");
  }

  void add_input(std::vector<ScalarType>& types) {
    if (!cursor_.accept("FakeInput (")) return add_types(code_.values_until(")"), types);
    const List arguments = code_.values_until(")");
    cursor_.expect(")");
    const auto* count =
        arguments.empty() ? nullptr : std::get_if<std::int64_t>(&arguments[0].value);
    std::vector<ScalarType> given;
    add_types(arguments, given);
    if (count != nullptr || given.empty()) {
      given.resize(count == nullptr ? 1 : checked(*count, kMostItems),
                   given.empty() ? ScalarType::Undefined : ScalarType(given[0]));
    }
    types.insert(types.end(), given.begin(), given.end());
  }

  static void add_types(const List& items, std::vector<ScalarType>& types) {
    for (const Attribute& item : items) {
      if (const auto* dtype = std::get_if<ScalarType>(&item.value)) types.push_back(*dtype);
      if (const auto* inner = std::get_if<List>(&item.value)) add_types(*inner, types);
    }
  }

  Attributes::value_type name_and_value() {
    auto name = code_.next<std::string>();
    cursor_.expect(",");
    return {std::move(name), code_.value()};
  }

  /// The first value of an attribute stays, as in a `NodeDef`.
  static void set(Attributes& attributes, Attributes::value_type attribute) {
    if (std::ranges::count(attributes, attribute.first, &Attributes::value_type::first) > 0) return;
    attributes.push_back(std::move(attribute));
  }

  // Checks

  void infer_ok() {
    const std::string inputs = op_and_inputs();
    cursor_.expect(",");
    add_line(fmt::format("INFER_OK(op, {}, {});", inputs, json_string(code_.next<std::string>())));
  }

  void infer_error() {
    auto message = code_.next<std::string>();
    // TensorFlow goes on with " for" and a description of the node, which is no part of the
    // message.
    if (message.ends_with(" for")) message.erase(message.rfind(' '));
    cursor_.expect(",");
    const std::string inputs = op_and_inputs();
    add_line(fmt::format("INFER_ERROR({}, op, {});", json_string(message), inputs));
  }

  /// Writes an `op` line if the op has changed, and gives the inputs in quotes.
  std::string op_and_inputs() {
    const TestOp& op = op_named();
    cursor_.expect(",");
    std::vector<Type> inputs = types_in(code_.next<std::string>());
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      if (op.node.input_types.size() == inputs.size()) inputs[at].dtype = op.node.input_types[at];
      if (at < op.handles.size() && op.handles[at]) inputs[at].inner = held_types(*op.handles[at]);
      if (at >= op.input_tensors.size() || !op.input_tensors[at]) continue;
      const Type& constant = as_type(*op.input_tensors[at]);
      inputs[at].dtype = constant.dtype;
      inputs[at].contents = constant.contents;
    }
    const std::string line =
        "op " + OpReference{op.name, op.version, op.node.attributes}.to_string();
    if (std::exchange(op_line_, line) != line) add_line(line);
    return json_string(to_string(inputs));
  }

  std::vector<Type> types_in(std::string_view text) const {
    Result<std::vector<Type>> types = parse_types(text);
    if (!types) cursor_.give_up("a shape is malformed: " + types.error().message);
    return *std::move(types);
  }

  std::vector<Type> held_types(const Attribute& pairs) const {
    std::vector<Type> held;
    for (const Attribute& item : code_.as<List>(pairs)) {
      const auto pair = code_.as<List>(item);
      const std::vector<Type> shapes =
          pair.size() == 2 ? types_in(code_.as<std::string>(pair[0])) : std::vector<Type>();
      if (shapes.size() != 1) cursor_.give_up("a handle's shape and type are not understood");
      held.push_back(shapes[0]);
      held.back().dtype = code_.as<ScalarType>(pair[1]);
    }
    return held;
  }

  void add_line(const std::string& line) {
    output_.append(line) += '\n';
    if (output_.size() > Limits().text_bytes / 4) cursor_.give_up("its cases are too large");
  }

  Cursor cursor_;
  Expressions code_{cursor_};
  std::map<std::string, std::shared_ptr<TestOp>> ops_;
  std::map<std::string, std::shared_ptr<NodeDef>> builders_;
  std::vector<Scope> outer_;
  std::string op_line_;
  std::string output_;
};

}  // namespace

std::string convert_body(std::span<const Token> body) { return Converter(body).convert(); }

}  // namespace dimly::cli::cxx
