// Turns an `ExportedProgram` of `torch/_export/serde/schema.py` into a `Program`.
#include "interpreter/formats/pt2/reader.hpp"

#include "interpreter/formats/pt2/arguments.hpp"
#include "interpreter/formats/pt2/guards.hpp"
#include "interpreter/formats/pt2/storages.hpp"
#include "interpreter/formats/pt2/types.hpp"
#include "interpreter/graph/builder.hpp"

namespace dimly::detail::pt2 {
namespace {

void check_version(Json exported) {
  // A change of the minor version only adds fields.
  constexpr std::int64_t kNewestMajor = 8;
  const Json version = field(exported, "schema_version");
  const std::int64_t major = version.is_object() ? field(version, "major") : version;
  if (major <= kNewestMajor) return;
  fail_malformed("its schema has version " + std::to_string(major) + ", and dimly reads up to " +
                 std::to_string(kNewestMajor));
}

/// As `aten.add_.Tensor` and `aten.__iand__.Tensor` are.
bool is_in_place(std::string_view op) {
  op.remove_prefix(op.find('.') + 1);
  op = op.substr(0, op.find('.'));
  return op.ends_with("__") ? op.starts_with("__i") : op.ends_with('_');
}

/// All that tells one op from another.
std::string key_of(const Program::Op& op) {
  std::string key = op.reference.to_string();
  const auto add = [&](char sort, const std::string& name, std::optional<std::size_t> number) {
    key.append(1, sort).append(std::to_string(name.size())).append(1, ':').append(name);
    if (number) key += std::to_string(*number);
  };
  for (const ComputedAttribute& attribute : op.computed) add('c', attribute.name, attribute.item);
  for (const Grouping::Group& group : op.grouping->arguments) add('a', group.name, group.length);
  for (const Grouping::Group& group : op.grouping->results) add('r', group.name, group.length);
  for (const OpReference& conversion : op.grouping->conversions)
    add('v', conversion.to_string(), {});
  return key;
}

OpReference forgetting(Attribute::List positions) {
  return {"aten._overwritten", {}, {{"positions", std::move(positions)}}};
}

class GraphReader {
 public:
  explicit GraphReader(ModelFile& file)
      : file_(file),
        program_(file.program),
        builder_(file.program, file.limits, file.options.partial),
        types_(file.limits) {}

  void read(Json exported) {
    check_version(exported);
    const Json module = field(exported, "graph_module");
    builder_.open_main();
    read_graph(field(module, "graph"), field(field(module, "signature"), "input_specs"));
    place_ = "its guards";
    read_guards(exported, arguments_, types_.example(), file_);
    program_.has_numbered_symbols = true;
  }

  /// The part that is being read, for a message.
  const std::string& place() const { return place_; }

 private:
  using Declarations = std::unordered_map<std::string_view, GivenTypeId>;

  /// The ops of a region convert their operands, and no node says so.
  struct Autocast {
    /// Empty if the tensors are not all on one kind of device.
    std::string device;
    std::optional<ScalarType> dtype;
  };

  void read_graph(Json graph, std::optional<Json> specs) {
    const Declarations declared = read_declarations(graph);
    place_ = "the inputs of a graph";
    read_inputs(field(graph, "inputs"), specs, declared);
    const JsonArray nodes = field(graph, "nodes");
    for (const Json node : nodes) read_node(node, declared);
    place_ = "the outputs of a graph";
    for (const Json output : JsonArray(field(graph, "outputs"))) read_output(choice_of(output));
    builder_.close_body();
  }

  Declarations read_declarations(Json graph) {
    Declarations declared;
    const auto declare = [&](std::string_view part, const auto& type_of) {
      const std::optional<Json> values = optional_field(graph, part);
      if (!values) return;
      for (const auto [name, value] : JsonObject(*values)) {
        place_.assign("the type of '").append(name).append("'");
        declared[name] = shared(type_of(value));
      }
    };
    declare("tensor_values", [&](Json meta) { return types_.tensor(meta); });
    declare("sym_int_values", [&](Json integer) { return integer_type(integer); });
    declare("sym_bool_values", [](Json) { return Type::tensor(ScalarType::Bool, {}); });
    declare("sym_float_values", [](Json) { return Type::tensor(ScalarType::Double, {}); });
    return declared;
  }

  /// A symbol in a subgraph may stand for another number at each run.
  Type integer_type(Json integer) {
    Type type = Type::tensor(ScalarType::Long, {});
    const Dim value = types_.size(integer);
    if (is_in_main() && !value.is_unknown()) type.contents = Contents{{}, {value}};
    return type;
  }

  GivenTypeId shared(Type type) {
    const std::string text = type.to_string();
    const GivenTypeId known = type_ids_.find(text);
    return known != kNoId ? known
                          : type_ids_[keys_.copy(text)] = builder_.add_type(std::move(type));
  }

  GivenTypeId declared_type(const Declarations& declared, std::string_view name) {
    const auto found = declared.find(name);
    return found == declared.end() ? shared({}) : found->second;
  }

  /// Parameters and buffers are constants to the user. The caller may pass views of one tensor.
  void read_inputs(JsonArray inputs, std::optional<Json> specs, const Declarations& declared) {
    std::vector<std::string_view> roles;
    if (specs) {
      for (const Json spec : JsonArray(*specs)) roles.push_back(choice_of(spec).kind);
    }
    ValueId first = kNoId;
    for (std::size_t at = 0; const Json input : inputs) {
      const std::string_view role = at < roles.size() ? roles[at] : "user_input";
      const ValueId id = read_input(choice_of(input), role, declared, at++);
      if (is_in_main() && (role == "user_input" || role == "constant_input"))
        arguments_.push_back(id);
      if (id == kNoId || !program_.values[id].is_input) continue;
      if (first == kNoId) first = id;
      storages_.share(first, id);
    }
  }

  ValueId read_input(Choice input, std::string_view role, const Declarations& declared,
                     std::size_t position) {
    const std::optional<std::string_view> name = name_in(input);
    // An argument that the export fixed has its value in the nodes, but a subgraph is still given
    // it.
    if (!name) {
      return is_in_main() ? kNoId : builder_.add_input(made_up_name("input", position), kNoId);
    }
    const GivenTypeId type = declared_type(declared, *name);
    const ValueId id = role == "user_input" ? builder_.add_input(keep(*name), type)
                                            : builder_.add_constant(keep(*name), type);
    if (names_number(input)) mark_number(id);
    return id;
  }

  void read_output(Choice output) {
    const std::optional<std::string_view> name = name_in(output);
    if (!name && is_in_main()) return;
    if (!name) return builder_.add_output(add_literal(output, "output"));
    builder_.add_output(is_outdated(builder_.find_local(*name)) && !is_in_main() ? reread(*name)
                                                                                 : *name);
  }

  /// A node that gives a tensor as it is now.
  std::string_view reread(std::string_view tensor) {
    const std::string_view name = made_up_name(tensor, program_.values.size());
    const NodeId node = builder_.begin_node(name, {&tensor, 1}, 1);
    Program::Op op{forgetting({std::int64_t{0}})};
    op.reference.outputs = 1;
    builder_.finish_node(node, builder_.add_op(std::move(op)), {&name, 1});
    return name;
  }

  void read_node(Json node, const Declarations& declared) {
    const std::optional<Json> own_name = optional_field(node, "name");
    const std::string_view name = own_name ? keep(*own_name) : "";
    place_.assign("node '").append(own_name ? name : std::string_view(field(node, "target"))) +=
        '\'';
    Call call = read_call(node);
    std::vector<std::string_view> inputs;
    for (const Call::Operand& operand : call.operands) {
      const bool is_gap = operand.argument.kind == "as_none";
      inputs.push_back(operand.name ? *operand.name
                       : is_gap     ? ""
                                    : add_literal(operand.argument, name));
    }
    inputs.insert(inputs.end(), call.computed.begin(), call.computed.end());
    const std::vector<Choice> results = read_results(field(node, "outputs"), call);
    const NodeId id = builder_.begin_node(name, inputs, results.size());
    read_subgraphs(id, call);
    add_conversions(id, call);
    const std::vector<ValueId> sources = follow_writes(id, call);
    finish_node(id, std::move(call.op), results, declared);
    for (const ValueId output : program_.outputs_of(program_.nodes[id])) {
      if (!is_tensor(output) || sources.empty()) continue;
      storages_.share(sources.front(), output);
    }
  }

  /// A subgraph gives its outputs one by one, however the node gathers them.
  static std::vector<Choice> read_results(JsonArray outputs, Call& call) {
    std::vector<Choice> results;
    std::vector<Grouping::Group>& groups = call.op.grouping->results;
    for (const Json output : outputs) {
      const Choice result = choice_of(output);
      const std::optional<std::vector<Choice>> items = items_of(result);
      for (const Choice item : items.value_or(std::vector{result})) results.push_back(item);
      groups.push_back({{}, items ? std::optional(items->size()) : std::nullopt});
    }
    if (call.callee == Callee::HigherOrder) groups.assign(results.size(), {});
    // An op that returns nothing is written as returning `None`.
    if (groups.size() == 1 && !groups[0].length && results[0].kind == "as_none" &&
        call.callee != Callee::HigherOrder) {
      groups.clear();
      results.clear();
    }
    call.op.reference.outputs = groups.size();
    return results;
  }

  void finish_node(NodeId id, Program::Op op, const std::vector<Choice>& results,
                   const Declarations& declared) {
    std::vector<std::string_view> names;
    names.reserve(results.size());
    for (const Choice result : results) names.push_back(keep(name_in(result).value_or("")));
    const std::string key = key_of(op);
    OpId op_id = op_ids_.find(key);
    if (op_id == kNoId) op_id = op_ids_[keys_.copy(key)] = builder_.add_op(std::move(op));
    builder_.finish_node(id, op_id, names);
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (names_number(results[at])) mark_number(builder_.find_local(names[at]));
      const auto type = declared.find(names[at]);
      if (type != declared.end()) builder_.annotate(names[at], type->second);
    }
  }

  void read_subgraphs(NodeId id, Call& call) {
    if (call.graphs.empty()) return;
    const std::size_t writes = storages_.write_count();
    const std::optional<Autocast> outer = std::exchange(autocast_, autocast_within(call));
    Attribute::List graphs;
    for (const Json graph : call.graphs) {
      graphs.emplace_back(builder_.open_subgraph(id, keep(field(graph, "name"))));
      read_graph(field(graph, "graph"), std::nullopt);
    }
    autocast_ = outer;
    call.op.reference.attributes.emplace_back("graphs", std::move(graphs));
    // A subgraph may run again on what it wrote, so its operands are outdated from the start.
    if (storages_.write_count() == writes) return;
    for (const ValueId input : program_.inputs_of(program_.nodes[id])) write(input);
  }

  std::optional<Autocast> autocast_within(const Call& call) const {
    if (call.op.reference.name != "higher_order.wrap_with_autocast") return autocast_;
    if (call.settings.size() < 3) fail_malformed("it does not say what autocast is to do");
    const std::string_view device = call.settings[0].value;
    const std::set<std::string_view>& devices = types_.devices();
    // A program that was exported on `meta` runs somewhere else.
    const bool is_told = devices.size() == 1 && !devices.contains("meta");
    if (is_told && !devices.contains(device)) return autocast_;
    if (!bool(call.settings[2].value)) return is_told ? std::nullopt : autocast_;
    const Choice dtype = call.settings[1];
    return Autocast{
        std::string(is_told ? device : ""),
        dtype.kind == "as_none" ? std::nullopt : std::optional(element_type(dtype.value))};
  }

  void add_conversions(NodeId id, Call& call) {
    std::vector<OpReference>& conversions = call.op.grouping->conversions;
    const std::span<const ValueId> inputs = program_.inputs_of(program_.nodes[id]);
    Attribute::List outdated;
    for (std::size_t at = 0; at < call.operands.size(); ++at) {
      if (is_outdated(inputs[at])) outdated.emplace_back(static_cast<std::int64_t>(at));
    }
    if (!outdated.empty()) conversions.push_back(forgetting(std::move(outdated)));
    if (!autocast_ || call.callee != Callee::Aten || call.operands.empty()) return;
    const std::string& op = call.op.reference.name;
    Attributes attributes = {{"op", op.substr(op.find('.') + 1)}, {"device", autocast_->device}};
    if (autocast_->dtype) attributes.emplace_back("dtype", *autocast_->dtype);
    conversions.push_back({"aten._autocast", {}, std::move(attributes)});
  }

  /// Notes what a node may write to, and gives the tensors that its outputs may be views of. An op
  /// of ATen writes to `self` if its name says so, and to an `out=`, and views only those.
  std::vector<ValueId> follow_writes(NodeId id, const Call& call) {
    const bool is_aten = call.callee == Callee::Aten;
    const bool writes_first = is_aten && is_in_place(call.op.reference.name);
    const std::span<const ValueId> inputs = program_.inputs_of(program_.nodes[id]);
    std::vector<ValueId> sources;
    for (std::size_t at = 0; at < call.operands.size(); ++at) {
      const Call::Operand& operand = call.operands[at];
      if (!is_tensor(inputs[at])) continue;
      const bool is_opaque = !is_aten && call.callee != Callee::Python && call.graphs.empty();
      if (is_opaque || operand.is_keyword || (writes_first && operand.is_first)) write(inputs[at]);
      if (!is_aten || operand.is_keyword || operand.is_first) sources.push_back(inputs[at]);
    }
    for (const ValueId source : sources) storages_.share(sources.front(), source);
    return sources;
  }

  void write(ValueId value) {
    if (is_tensor(value)) storages_.write(value, static_cast<ValueId>(program_.values.size()));
  }
  bool is_outdated(ValueId value) { return is_tensor(value) && storages_.is_outdated(value); }
  bool is_tensor(ValueId value) const {
    return value != kNoId && !program_.values[value].is_number;
  }
  void mark_number(ValueId value) {
    if (value != kNoId) program_.values[value].is_number = true;
  }

  std::string_view add_literal(Choice literal, std::string_view user) {
    const std::string_view name = made_up_name(user, program_.values.size());
    mark_number(builder_.add_constant(name, shared(literal_type(literal))));
    return name;
  }

  /// The exporter's names are identifiers, so none is like this.
  std::string_view made_up_name(std::string_view stem, std::size_t number) {
    constexpr std::size_t kLongestStem = 64;
    return keep(std::string(stem.substr(0, kLongestStem)) + '.' + std::to_string(number));
  }
  std::string_view keep(std::string_view name) { return program_.strings.copy(name); }
  bool is_in_main() const { return builder_.current_body() == kMainBody; }

  ModelFile& file_;
  Program& program_;
  ProgramBuilder builder_;
  TypeReader types_;
  Storages storages_;
  /// What the user passes, in order.
  std::vector<ValueId> arguments_;
  std::optional<Autocast> autocast_;
  Arena keys_;
  NameTable type_ids_;
  NameTable op_ids_;
  std::string place_ = "its top level";
};

}  // namespace

void read_program(const std::string& text, ModelFile& file) {
  simdjson::dom::parser parser;
  Json exported;
  simdjson::error_code status = parser.parse(text).get(exported);
  if (status == simdjson::TAPE_ERROR || status == simdjson::NUMBER_ERROR) {
    status = parser.parse(with_quoted_constants(text)).get(exported);
  }
  if (status == simdjson::MEMALLOC) throw std::bad_alloc();
  const std::string start = "the exported program cannot be read";
  if (status != simdjson::SUCCESS) {
    fail_malformed(start + ", as it is no valid JSON: " + simdjson::error_message(status));
  }
  GraphReader reader(file);
  try {
    reader.read(exported);
  } catch (const simdjson::simdjson_error& error) {
    fail_malformed(start + " at " + reader.place() + ": " + error.what());
  } catch (GraphFailure& failure) {
    failure.error.message.insert(0, start + " at " + reader.place() + ": ");
    throw;
  }
}

}  // namespace dimly::detail::pt2
