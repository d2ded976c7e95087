// `dimly model --html`: the data for page/page.js, which says what each field holds.
#include <fmt/format.h>

#include <dimly/expression.hpp>

#include "interpreter/graph/findings.hpp"
#include "interpreter/graph/op_text.hpp"
#include "interpreter/ir/rule.hpp"
#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "model_report.hpp"
#include "model_review.hpp"
#include "tools/cli/page_parts.hpp"

namespace dimly::cli {
namespace {

std::string shown(std::string_view text) { return json_string(detail::printable_lines(text)); }
std::string shown_name(std::string_view name) { return json_string(printable(name)); }

/// JavaScript would round a long integer, and reads one from a string just as well.
std::string exact(std::int64_t number) {
  constexpr std::int64_t kLongest = std::int64_t{1} << 53;
  return number > -kLongest && number < kLongest ? std::to_string(number)
                                                 : fmt::format("\"{}\"", number);
}

/// A JSON array, whose items are known by their places.
class JsonList {
 public:
  std::size_t add(std::string_view item) {
    text_.append(count_ == 0 ? "" : ",").append(item);
    return count_++;
  }
  /// The same, unless an equal item was added in this way.
  std::size_t intern(const std::string& item) {
    const auto [entry, is_new] = places_.try_emplace(item, count_);
    return is_new ? add(item) : entry->second;
  }
  std::string json() const { return '[' + text_ + ']'; }

 private:
  std::string text_;
  std::size_t count_ = 0;
  std::unordered_map<std::string, std::size_t> places_;
};

template <typename Items, typename... Print>
std::string list_of(const Items& items, Print... print) {
  return '[' + separated(items, ",", print...) + ']';
}

/// Each formula is an operation on earlier ones, so that one pass evaluates them all.
class Formulas {
 public:
  std::size_t of(const Dim& size) {
    if (size.is_unknown()) return list_.intern(R"(["?"])");
    if (size.is_number()) return close({exact(size.number())});
    const auto [entry, is_new] = sizes_.try_emplace(size.to_string());
    if (is_new) entry->second = of(detail::DimAccess::steps(size));
    return entry->second;
  }

  std::size_t of(const Expression& tree) {
    constexpr std::array<std::string_view, 10> kSigns = {"==", "!=",  "<",  "<=",  ">",
                                                         ">=", "and", "or", "not", "?"};
    if (!tree.is_condition()) return of(tree.to_dim());
    const auto sign =
        static_cast<std::size_t>(tree.kind) - static_cast<std::size_t>(Expression::Kind::Equal);
    std::string item = fmt::format("[\"{}\"", kSigns.at(sign));
    for (const Expression& part : tree.operands) item += fmt::format(",{}", of(part));
    return list_.intern(item + ']');
  }

  std::string json() const { return list_.json(); }

 private:
  /// A sum that may get more terms, or else a finished formula.
  struct Operand {
    std::string sum;
    std::size_t place = 0;
  };

  std::size_t close(const Operand& operand) {
    return operand.sum.empty() ? operand.place : list_.intern("[\"+\"," + operand.sum + ']');
  }

  std::size_t of(std::span<const detail::Formula::Step> steps) {
    using Step = detail::Formula::Step::Kind;
    constexpr std::array<std::string_view, 6> kOperations = {"", "*", "//", "%", "min", "max"};
    std::vector<Operand> stack;
    for (const detail::Formula::Step& step : steps) {
      if (step.kind == Step::Number) {
        stack.push_back({exact(step.number)});
      } else if (step.kind == Step::Symbol) {
        stack.push_back({"", list_.intern("[\"symbol\"," + shown_name(step.name) + ']')});
      } else {
        const std::size_t right = close(stack.back());
        stack.pop_back();
        if (step.kind == Step::AddMultiple) {
          stack.back().sum += fmt::format(",{},{}", exact(step.number), right);
        } else {
          const std::string_view sign = kOperations.at(static_cast<std::size_t>(step.operation));
          stack.back() = {
              "", list_.intern(fmt::format("[\"{}\",{},{}]", sign, close(stack.back()), right))};
        }
      }
    }
    return close(stack.back());
  }

  JsonList list_;
  std::unordered_map<std::string, std::size_t> sizes_;
};

class PageData {
 public:
  explicit PageData(const GraphInference& inference)
      : inference_(inference),
        findings_(detail::GraphAccess::findings(inference)),
        program_(*findings_.program) {}

  std::string json(std::string_view file, const Cost& cost, const Box& ranges) {
    add("file", shown_name(file));
    const TensorCounts counts = count_tensors(inference_);
    add("resolved", fmt::format(R"("{} of {} tensors resolved")", counts.resolved, counts.total));
    add("isComplete", is_fully_inferred(inference_) ? "true" : "false");
    add("hasNumberedSymbols", program_.has_numbered_symbols ? "true" : "false");
    add("symbols", symbols(ranges));
    add("inputs", list_of(inference_.inputs()));
    add("outputs", list_of(inference_.outputs()));
    add("constraints", lines(inference_.constraints(), constraint_trees(inference_)));
    add("assumptions", lines(inference_.assumptions(), assumption_trees(inference_)));
    add("problems", list_of(inference_.problems(), [](const Problem& problem) {
          return fmt::format("[{},{}]", problem.is_error(), shown(problem.to_string()));
        }));
    add_cost(cost);
    add_graph();
    add("formulas", formulas_.json());
    return text_ + '}';
  }

 private:
  void add(std::string_view name, std::string_view value) {
    text_ += fmt::format("{}\"{}\":{}", text_.empty() ? "{" : ",\n", name, value);
  }

  /// In the order of the inputs, each with a size to start from or null.
  std::string symbols(const Box& ranges) const {
    const Sizes top = corner_of(ranges, &SizeRange::high);
    JsonList list;
    for (const Type& type : findings_.inputs.types) {
      std::vector<std::string> names;
      for (const Dim& size : type.dims)
        std::ranges::copy(size.symbols(), std::back_inserter(names));
      detail::SymbolNames all;
      detail::collect_symbols(type, all);
      names.insert(names.end(), all.begin(), all.end());
      for (const std::string& name : names) {
        list.intern(fmt::format("[{},{}]", shown_name(name),
                                top.contains(name) ? exact(top.at(name)) : "null"));
      }
    }
    return list.json();
  }

  std::string lines(const std::vector<std::string>& texts, const std::vector<Expression>& trees) {
    JsonList list;
    for (std::size_t at = 0; at < texts.size(); ++at) {
      list.add(fmt::format("[{},{}]", formulas_.of(trees[at]), shown_name(texts[at])));
    }
    return list.json();
  }

  std::string amount(const Amount& one) {
    return fmt::format("[{},{}]", formulas_.of(one.counted), one.is_complete ? 1 : 0);
  }

  std::string amounts(const Amounts& all) {
    return fmt::format("[{},{},{},{}]", amount(all.parameters), amount(all.parameter_bytes),
                       amount(all.flops), amount(all.peak_bytes));
  }

  void add_cost(const Cost& cost) {
    add("total", amounts(cost));
    add("flopsText", shown_name(cost.flops.counted.to_string()));
    add("peakText", shown_name(cost.peak_bytes.counted.to_string()));
    add("dataSizes",
        list_of(cost.data_sizes, [](const Cost::DataSize& size) { return shown_name(size.name); }));
    add("byOp", list_of(cost.ops, [&](const Cost::OfOp& op) {
          return fmt::format("[{},{},{}]", shown_name(op.op), op.nodes, amounts(op));
        }));
    add("timeline", list_of(cost.nodes, [&](const Cost::OfNode& node) {
          return fmt::format("[{},{},{}]", node.node, amount(node.flops), amount(node.peak_bytes));
        }));
    add("uncounted", list_of(cost.uncounted,
                             [](const Cost::Uncounted& gap) { return shown_name(gap_text(gap)); }));
  }

  void add_graph() {
    JsonList values;
    for (detail::ValueId id = 0; id < inference_.value_count(); ++id) values.add(value(id));
    JsonList nodes;
    for (detail::NodeId id = 0; id < inference_.node_count(); ++id) nodes.add(node(id));
    add("values", values.json());
    add("nodes", nodes.json());
    add("ops", ops_.json());
    add("types", types_.json());
    add("sizes", sizes_.json());
  }

  /// The page follows a resolved tensor's sizes back by itself. Why one is not resolved takes more
  /// to tell, and a search each, so that is told of the first ones.
  std::string value(detail::ValueId id) {
    constexpr std::size_t kMostLosses = 300;
    const ValueView view = inference_.value(id);
    const auto [type, is_new] = type_places_.try_emplace(view.type);
    if (is_new) type->second = types_.add(type_data(*view.type));
    const bool tells_loss =
        view.status == ValueView::Status::Unresolved && ++losses_ <= kMostLosses;
    return fmt::format("[{},{},{},{},{},{}{}]", shown_name(view.name), shown_name(view.scope),
                       type->second, static_cast<std::int32_t>(program_.values[id].producer),
                       static_cast<int>(view.role), static_cast<int>(view.status),
                       tells_loss ? ',' + shown(detail::explain_value(findings_, id)) : "");
  }

  std::string type_data(const Type& type) {
    const auto size = [&](const Dim& dim) {
      const std::string item =
          fmt::format("[{},{}]", formulas_.of(dim), shown_name(dim.to_string()));
      return std::to_string(sizes_.intern(item));
    };
    std::vector<Dim> held;
    for (const Element& element :
         type.contents ? type.contents->elements : std::vector<Element>()) {
      if (const Dim* dim = std::get_if<Dim>(&element)) held.push_back(*dim);
    }
    const bool has_shape = type.kind == Type::Kind::Tensor && type.has_rank && type.inner.empty();
    return fmt::format("[{},{},{},{},{}]", shown_name(type.to_string()),
                       json_string(notation_name(type.dtype)),
                       has_shape ? list_of(type.dims, size) : "null", list_of(held, size),
                       formulas_.of(byte_count(type)));
  }

  std::string node(detail::NodeId id) {
    const detail::Program::Node& own = program_.nodes[id];
    const auto [op, is_new] = op_places_.try_emplace(own.op);
    if (is_new) op->second = ops_.intern(op_data(own.op));
    const auto place = [](detail::ValueId input) {
      return std::to_string(static_cast<std::int32_t>(input));
    };
    return fmt::format("[{},{},{}]", shown_name(program_.label(id)), op->second,
                       list_of(program_.inputs_of(own), place));
  }

  std::string op_data(detail::OpId id) const {
    const OpReference& reference = program_.ops[id].reference;
    std::string rule;
    if (const detail::Node* head = findings_.rules[id];
        head != nullptr && head->source != nullptr) {
      const Place place =
          detail::place_of(head->source->file, head->source->text, head->text.data());
      rule = fmt::format("{}:{}", place.file, place.line);
    }
    return fmt::format("[{},{},{}]", shown_name(reference.name),
                       shown_name(detail::describe_op(reference)), shown_name(rule));
  }

  const GraphInference& inference_;
  const detail::Findings& findings_;
  const detail::Program& program_;
  std::string text_;
  Formulas formulas_;
  JsonList sizes_;
  JsonList types_;
  JsonList ops_;
  std::unordered_map<const Type*, std::size_t> type_places_;
  std::unordered_map<detail::OpId, std::size_t> op_places_;
  std::size_t losses_ = 0;
};

/// Only a `<` could end the element that holds the data, and JSON has one only in strings.
std::string inert(std::string_view json) {
  std::string text;
  for (const char c : json)
    text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return text;
}

}  // namespace

Result<std::string> model_page(const GraphInference& inference, std::string_view file,
                               const Box& ranges) {
  const Result<Cost> cost = cost_of(inference);
  if (!cost) return cost.error();
  std::string page(kPageMarkup);
  const auto fill = [&](std::string_view marker, std::string_view text) {
    page.replace(page.find(marker), marker.size(), text);
  };
  fill("/* page.css */", kPageStyle);
  fill("/* page.js */", kPageScript);
  // The data comes last, so that a name in it cannot pass for a marker.
  fill("\"the data\"", inert(PageData(inference).json(file, *cost, ranges)));
  return page;
}

}  // namespace dimly::cli
