#include "random_graphs.hpp"

namespace dimly::testing {
namespace {

using Names = std::vector<std::string>;

class GraphMaker {
 public:
  explicit GraphMaker(Choices& choices) : choices_(choices) {}

  Graph make() {
    for (const std::string size : {"a", "b", "c"}) {
      graph_.inputs.push_back({"x" + size, *Type::parse("int64[" + size + "]")});
      vectors_.push_back("x" + size);
    }
    for (std::int64_t number = -2; number <= 5; ++number) {
      const std::string text = std::to_string(number);
      graph_.constants.push_back({text, *Type::parse("int64[]=" + text)});
    }
    for (std::size_t left = 1 + choices_.below(3); left > 0; --left) {
      vectors_.push_back(choices_.one_in(3) ? vector(2) : loop(true, 2));
    }
    return graph_;
  }

 private:
  std::string name() { return "v" + std::to_string(count_++); }

  std::string add(const std::string& op, Names inputs, std::vector<Graph> bodies = {}) {
    nodes_->push_back({*OpReference::parse("onnx." + op), std::move(inputs), {name()}});
    nodes_->back().subgraphs = std::move(bodies);
    return nodes_->back().outputs[0];
  }

  /// The newest values come first, so that a body mostly uses its own inputs.
  std::string recent(const Names& names) {
    return names[names.size() - 1 - choices_.below(choices_.one_in(2) ? names.size() : 1)];
  }

  std::string integer(int depth) {
    switch (choices_.below(depth > 0 ? 9 : 4)) {
      case 0:
        return add("Size", {recent(vectors_)});
      case 1:
        return std::to_string(static_cast<int>(choices_.below(8)) - 2);
      case 2:
      case 3:
        return integers_.empty() ? add("Size", {choices_.among(vectors_)}) : recent(integers_);
      case 4:
      case 5:
        return add(choices_.among<std::string>({"Add", "Sub", "Min", "Max", "Mul"}),
                   {integer(depth - 1), integer(depth - 1)});
      case 6:
        return add(choices_.one_in(2) ? "Mod" : "Div",
                   {integer(depth - 1), choices_.among<std::string>({"2", "3", "4"})});
      case 7:
        return choices_.one_in(2) ? branch(false, depth - 1)
                                  : add("Where", {truth(0), integer(0), integer(depth - 1)});
      default:
        return loop(false, depth - 1);
    }
  }

  std::string truth(int depth) {
    const std::string compared = add(choices_.among<std::string>({"Less", "Greater", "Equal"}),
                                     {integer(depth), integer(0)});
    return choices_.one_in(5) ? add("Not", {compared}) : compared;
  }

  std::string vector(int depth) {
    switch (choices_.below(depth > 0 ? 7 : 1)) {
      case 0:
        return recent(vectors_);
      case 1:
      case 2:
        return add("Concat(axis=0)", {recent(vectors_), vector(depth - 1)});
      case 3:
        return add("Range", {"0", integer(depth), "1"});
      case 4:
        // A check, which only some sizes pass.
        choices_.one_in(2) ? add("Gather", {choices_.among(vectors_), integer(depth - 1)})
                           : add("MatMul", {recent(vectors_), vector(depth - 1)});
        return vector(depth - 1);
      case 5:
        return branch(true, depth - 1);
      default:
        return loop(true, depth - 1);
    }
  }

  /// `fill` adds nodes, and gives the outputs.
  template <typename Fill>
  Graph body(std::string attribute, const Names& inputs, Fill fill) {
    Graph inner{std::move(attribute)};
    for (const std::string& input : inputs) inner.inputs.push_back({input});
    const auto outer = std::tuple(std::exchange(nodes_, &inner.nodes), vectors_, integers_);
    for (const std::string& output : fill()) inner.outputs.push_back(add("Identity", {output}));
    std::tie(nodes_, vectors_, integers_) = outer;
    return inner;
  }

  std::string branch(bool of_vectors, int depth) {
    const auto fill = [&] { return Names{of_vectors ? vector(depth) : integer(depth)}; };
    const std::string condition = truth(depth);
    return add("If", {condition}, {body("then_branch", {}, fill), body("else_branch", {}, fill)});
  }

  /// It carries a vector and an integer, and gives one of them.
  std::string loop(bool of_vectors, int depth) {
    if (loops_ == 3) return of_vectors ? recent(vectors_) : integer(0);
    ++loops_;
    const bool stops = choices_.one_in(3);
    const Names inputs = {stops && choices_.one_in(3) ? "" : integer(depth),
                          choices_.one_in(4) ? truth(0) : "", recent(vectors_), integer(0)};
    const Names own = {name(), name(), name(), name()};
    add("Loop", inputs, {body("body", own, [&] {
          vectors_.push_back(own[2]);
          integers_.insert(integers_.end(), {own[0], own[3]});
          const Names next = {vector(depth), integer(1)};
          integers_.push_back(next[1]);
          return Names{stops ? truth(1) : own[1], next[0], next[1]};
        })});
    Names& outputs = nodes_->back().outputs;
    outputs.push_back(name());
    return outputs[of_vectors ? 0 : 1];
  }

  Choices& choices_;
  Graph graph_;
  std::vector<Node>* nodes_ = &graph_.nodes;
  Names vectors_;
  Names integers_;
  std::size_t count_ = 0;
  std::size_t loops_ = 0;
};

using Values = std::vector<std::int64_t>;

struct NoResult {};

void require(bool truth) {
  if (!truth) throw NoResult();
}

std::int64_t compute(const std::string& op, const Values& in) {
  const std::int64_t a = in[0];
  const std::int64_t b = in.size() > 1 ? in[1] : 0;
  if (op == "Gather" || op == "MatMul")
    return require(op == "Gather" ? -a <= b && b < a : a == b), 0;
  if (op == "Where") return a != 0 ? b : in[2];
  if (op == "Div" || op == "Mod") return op == "Div" ? a / b : (a % b + b) % b;
  const std::map<std::string, std::int64_t> results = {{"Size", a},
                                                       {"Identity", a},
                                                       {"Not", 1 - a},
                                                       {"Add", a + b},
                                                       {"Concat", a + b},
                                                       {"Sub", a - b},
                                                       {"Mul", a * b},
                                                       {"Min", std::min(a, b)},
                                                       {"Max", std::max(a, b)},
                                                       {"Range", std::max<std::int64_t>(b, 0)},
                                                       {"Less", a < b ? 1 : 0},
                                                       {"Greater", a > b ? 1 : 0},
                                                       {"Equal", a == b ? 1 : 0}};
  return results.at(op);
}

Values run_body(const Graph& graph, const Values& inputs, Numbers& numbers);

Values run_loop(const Node& node, const Values& in, Numbers numbers) {
  constexpr std::int64_t kMostTrips = 40;
  Values state = {node.inputs[1].empty() ? 1 : in[1], in[2], in[3]};
  for (std::int64_t trip = 0; state[0] != 0 && (node.inputs[0].empty() || trip < in[0]); ++trip) {
    require(trip < kMostTrips);
    state = run_body(node.subgraphs[0], {trip, 1, state[1], state[2]}, numbers);
  }
  return {state[1], state[2]};
}

Values run_node(const Node& node, Numbers& numbers) {
  Values in;
  for (const std::string& input : node.inputs) in.push_back(input.empty() ? 0 : numbers.at(input));
  if (node.op.name == "onnx.Loop") return run_loop(node, in, numbers);
  if (node.op.name != "onnx.If") return {compute(node.op.name.substr(5), in)};
  Numbers own = numbers;
  return run_body(node.subgraphs[in[0] != 0 ? 0 : 1], {}, own);
}

Values run_body(const Graph& graph, const Values& inputs, Numbers& numbers) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 31;
  for (std::size_t at = 0; at < inputs.size(); ++at) numbers[graph.inputs[at].name] = inputs[at];
  for (const NamedType& constant : graph.constants)
    numbers[constant.name] = std::stoi(constant.name);
  for (const Node& node : graph.nodes) {
    const Values results = run_node(node, numbers);
    const bool is_check = node.op.name == "onnx.Gather" || node.op.name == "onnx.MatMul";
    for (std::size_t at = 0; at < results.size() && !is_check; ++at) {
      require(std::abs(results[at]) <= kLargest);
      numbers[node.outputs[at]] = results[at];
    }
  }
  Values outputs;
  for (const std::string& output : graph.outputs) outputs.push_back(numbers.at(output));
  return outputs;
}

std::string joined(const Names& names) {
  std::string text;
  for (const std::string& name : names) text += (name.empty() ? "_" : name) + ' ';
  return text;
}

}  // namespace

Graph any_graph_of_sizes(Choices& choices) { return GraphMaker(choices).make(); }

std::optional<Numbers> run_graph(const Graph& graph, const Point& point) {
  try {
    Numbers numbers;
    run_body(graph, {point.begin(), point.end()}, numbers);
    return numbers;
  } catch (const NoResult&) {
    return std::nullopt;
  }
}

std::string text_of(const Graph& graph) {
  std::string text = "{ ";
  for (const NamedType& input : graph.inputs) text += input.name + ' ';
  text += '\n';
  for (const Node& node : graph.nodes) {
    text += joined(node.outputs) + "= " + node.op.name + ' ' + joined(node.inputs);
    for (const Graph& subgraph : node.subgraphs) text += text_of(subgraph);
    text += '\n';
  }
  return text + joined(graph.outputs) + "} ";
}

}  // namespace dimly::testing
