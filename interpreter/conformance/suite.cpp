// Reads statements into cases.
#include <fmt/format.h>

#include <algorithm>

#include "grammar/statements.hpp"
#include "interpreter/conformance/blurring.hpp"
#include "interpreter/conformance/case.hpp"
#include "interpreter/conformance/examples.hpp"
#include "interpreter/platform/files.hpp"
#include "interpreter/registry/examples.hpp"
#include "interpreter/support/op_name.hpp"

namespace dimly::detail {
namespace {

using grammar::Diagnostic;
using grammar::NotationEntry;

constexpr double kDefaultTolerance = 1e-6;

/// Calls `read` with the Values of one side of a case, which may stand in quotes.
template <typename Read>
void with_values(const NotationTree& side, const Limits& limits, Read read) {
  if (side.kind == Notation::Values) return read(side);
  const std::string text = read_string(side);
  try {
    read(parse_trees(NotationEntry::Values, text, limits)[0]);
  } catch (Diagnostic& mistake) {
    // An escape or a second literal before the mistake hides its place in the file.
    const auto offset = static_cast<std::size_t>(mistake.at - text.data());
    const bool verbatim = side.text.substr(1, offset) == std::string_view(text).substr(0, offset);
    mistake.at = side.text.data() + (verbatim ? offset + 1 : 0);
    throw;
  }
}

class SuiteReader {
 public:
  SuiteReader(std::shared_ptr<const CaseSource> source, Registry registry)
      : source_(std::move(source)), registry_(std::move(registry)) {}

  void add_statement(const grammar::StatementSpan& span) {
    const std::string_view code = start(span);
    const bool is_op = code.starts_with("op") && code.find_first_of(" \t") == 2;
    if (is_op) close_op();
    try {
      follow(parse(NotationEntry::Statement, code)[0]);
    } catch (const Diagnostic& mistake) {
      body_.mistake = error_at(mistake);
      if (!is_op) return add_case();
      op_mistake_ = body_.mistake;
      unreported_op_ = std::move(body_);
    }
  }

  void add_example(const Example& example, const grammar::StatementSpan& span) {
    test_ = std::make_shared<const std::string>(example.op);
    const std::string_view code = start(span);
    try {
      const std::vector<NotationTree> trees = parse(NotationEntry::Example, code);
      OpReference reference = trees.size() > 1 ? reader().reference(trees[0]) : OpReference();
      subject_ = std::make_shared<const Subject>(subject_of(example, std::move(reference)));
      identity_.reset();
      read_case(trees.back());
    } catch (const Diagnostic& mistake) {
      body_.mistake = error_at(mistake);
    }
    add_case();
  }

  Suite finish() && {
    close_op();
    const auto line = [](const Case& item) { return CaseAccess::body(item).layout.line; };
    std::ranges::stable_sort(suite_.cases, {}, line);
    return std::move(suite_);
  }

 private:
  std::string_view start(const grammar::StatementSpan& span) {
    body_ = CaseBody();
    body_.source = source_;
    body_.test = test_;
    body_.tolerance = tolerance_;
    body_.layout.line = span.line;
    body_.layout.line_start = span.line_start;
    body_.layout.statement = {span.begin, span.end};
    return std::string_view(source_->code).substr(span.begin, span.end - span.begin);
  }

  std::vector<NotationTree> parse(NotationEntry entry, std::string_view code) const {
    const char* line = source_->code.data() + body_.layout.line_start;
    auto parsed = grammar::parse_notation(entry, {line, code.data() + code.size()}, code,
                                          registry_.limits().nesting, body_.layout.line);
    if (parsed.mistake) throw Diagnostic(*std::move(parsed.mistake));
    return std::move(parsed.trees);
  }

  /// Counts lines from the statement on, so that a file of mistakes is read in linear time.
  Error error_at(Diagnostic mistake) const {
    const std::string_view text = source_->text;
    mistake.at = text.data() + (mistake.at - source_->code.data());
    Error error = error_of(mistake, source_->file, text.substr(body_.layout.line_start));
    error.place.line += body_.layout.line - 1;
    return error;
  }

  Extent extent_of(const NotationTree& tree) const {
    const auto begin = static_cast<std::size_t>(tree.text.data() - source_->code.data());
    return {begin, begin + tree.text.size()};
  }

  NotationReader reader() const { return NotationReader(registry_.limits()); }

  void add_case() { suite_.cases.push_back(CaseAccess::make(std::move(body_))); }

  /// A malformed `op` line fails through its cases, or by itself if it has none.
  void close_op() {
    if (unreported_op_) suite_.cases.push_back(CaseAccess::make(*std::move(unreported_op_)));
    unreported_op_.reset();
    op_mistake_.reset();
    subject_.reset();
  }

  void follow(const NotationTree& tree) {
    switch (tree.kind) {
      case Notation::Use:
        pack_ = read_op_name(tree[0]);
        return;
      case Notation::Test:
        test_ = std::make_shared<const std::string>(tree.children.empty() ? "" : tree[0].text);
        return;
      case Notation::Compare:
        identity_ = tree[0].text == "identity";
        return;
      case Notation::Tolerance:
        if (read_float(tree[0]) < 0) reject(tree[0], "a tolerance cannot be negative");
        tolerance_ = read_float(tree[0]);
        return;
      case Notation::Op:
        return bind(reader().reference(tree[0]));
      case Notation::Load:
        return load(tree[0]);
      default:
        read_case(tree);
        add_case();
    }
  }

  void bind(OpReference reference) {
    written_op_ = std::move(reference);
    subject_ = std::make_shared<const Subject>(subject_of(written_op_, pack_));
  }

  void load(const NotationTree& path) {
    const auto folder = path_named(source_->file).parent_path();
    check_limit(path, suite_.loaded.size() + 1, registry_.limits().loads, "'load' lines", "loads");
    suite_.loaded.push_back(folder / path_named(read_string(path)));
    // Reading a pipe or a device may never end.
    if (std::error_code ignored; std::filesystem::is_other(suite_.loaded.back(), ignored)) {
      reject(path, "this is neither a plain file nor a folder");
    }
    const std::vector<Error> errors = registry_.load({suite_.loaded.back()});
    suite_.load_errors.insert(suite_.load_errors.end(), errors.begin(), errors.end());
    if (!errors.empty()) reject(path, "these rules were not loaded: " + errors[0].message);
    if (subject_) bind(written_op_);
  }

  Subject subject_of(OpReference reference, std::string_view pack) {
    // Looking for a near name is slow, and nobody reads that many.
    constexpr std::size_t kMostSuggestions = 100;
    Subject subject =
        bind_subject(registry_, std::move(reference), pack, unbound_ < kMostSuggestions);
    unbound_ += subject.op ? 0 : 1;
    return subject;
  }

  Subject subject_of(const Example& example, OpReference reference) {
    const bool is_first = reference.name.empty() || reference.name == example.op ||
                          OpName(example.pack, reference.name).full() == example.op;
    if (is_first) reference.name = example.op;
    if (is_first && !reference.version) reference.version = example.version;
    return subject_of(std::move(reference), example.pack);
  }

  void read_case(const NotationTree& tree) {
    const bool message_first = tree.kind == Notation::InferError;
    const NotationTree& inputs = tree[message_first ? 1 : 0];
    body_.layout.form = tree.kind;
    body_.layout.inputs = extent_of(inputs);
    with_values(inputs, registry_.limits(),
                [&](const NotationTree& values) { body_.inputs = reader().values(values); });
    body_.subject = subject_;
    body_.identity = identity_.value_or(false);
    body_.layout.has_arrow = tree.children.size() > 1;
    if (!body_.layout.has_arrow) {
      throw Diagnostic{tree.text.end(), "expected '->' and a result after the inputs"};
    }
    if (tree.children.size() > 2) read_sizes(tree[2], body_.valuation.emplace().sizes);
    read_expected(tree[message_first ? 0 : 1], message_first);
    if (body_.valuation) body_.expected += fmt::format(" {}", tree[2].text);
    if (op_mistake_) {
      body_.mistake = op_mistake_;
      unreported_op_.reset();
    } else if (!subject_) {
      reject(tree, "this case has no op; put a line such as 'op tf.MatMul' above it");
    }
  }

  /// Each symbol of the inputs gets one size.
  void read_sizes(const NotationTree& tree, Sizes& sizes) const {
    std::set<std::string> open = symbols_in(body_.inputs);
    for (std::size_t at = 0; at < tree.children.size(); at += 2) {
      const NotationTree& symbol = tree[at];
      std::string name(symbol.text);
      if (symbol.kind == Notation::QuotedName) name = read_string(symbol);
      if (sizes.contains(name)) reject(symbol, fmt::format("{} has a size already", symbol.text));
      if (open.erase(name) == 0) reject(symbol, fmt::format("no input mentions {}", symbol.text));
      sizes[name] = read_integer(tree[at + 1]);
    }
    if (open.empty()) return;
    reject(tree, fmt::format("{} needs a size too", Dim::symbol(*open.begin()).to_string()));
  }

  void read_expected(const NotationTree& tree, bool is_message) {
    body_.layout.expectation = extent_of(tree);
    if (is_message || tree.kind == Notation::Rejection) {
      const bool any = !is_message && tree.children.empty();
      body_.rejection = any ? "" : read_string(is_message ? tree : tree[0]);
      body_.expected = any ? "error" : "error " + detail::quoted(*body_.rejection);
      return;
    }
    with_values(tree, registry_.limits(), [&](const NotationTree& values) {
      body_.expected = values.text;
      if (body_.valuation) {
        body_.identity = false;
        body_.valuation->outputs = reader().values(values);
        return;
      }
      body_.identity = identity_ ? *identity_ : names_origin(values);
      body_.outputs = read_expectation(values, body_.inputs, body_.identity, registry_.limits());
    });
  }

  std::shared_ptr<const CaseSource> source_;
  Registry registry_;
  Suite suite_;
  CaseBody body_;

  std::string pack_;
  std::shared_ptr<const std::string> test_ = std::make_shared<const std::string>();
  /// Empty where each expectation tells.
  std::optional<bool> identity_ = true;
  double tolerance_ = kDefaultTolerance;
  OpReference written_op_;
  std::size_t unbound_ = 0;
  std::shared_ptr<const Subject> subject_;
  std::optional<Error> op_mistake_;
  std::optional<CaseBody> unreported_op_;
};

Result<std::shared_ptr<CaseSource>> source_of(std::string_view text, std::string file,
                                              const Limits& limits) {
  if (std::optional<Error> error = size_error(text, file, limits)) return *std::move(error);
  return std::make_shared<CaseSource>(
      CaseSource{std::move(file), grammar::decode_text(std::string(text)), {}});
}

/// Blanks the comments of an example in `source.code`.
grammar::StatementSpan span_of(const Example& example, CaseSource& source) {
  const auto offset = static_cast<std::size_t>(example.text.data() - source.text.data());
  const std::string code = grammar::split_statements(example.text).code;
  source.code.replace(offset, code.size(), code);
  const std::size_t size = code.find_last_not_of(" \t\n") + 1;
  return {source.text.rfind('\n', offset - 1) + 1,
          offset + std::min(size, code.find_first_not_of(" \t")), offset + size, example.line};
}

}  // namespace
}  // namespace dimly::detail

namespace dimly {

Result<Suite> Suite::parse(std::string_view text, std::string file, const Registry& registry) {
  const auto source = detail::source_of(text, std::move(file), registry.limits());
  if (!source) return source.error();
  grammar::Statements statements = grammar::split_statements((*source)->text);
  (*source)->code = std::move(statements.code);
  detail::SuiteReader reader(*source, registry);
  for (const grammar::StatementSpan& span : statements.spans) reader.add_statement(span);
  return std::move(reader).finish();
}

Result<Suite> Suite::parse_examples(std::string_view text, std::string file,
                                    const Registry& registry) {
  return detail::read_examples(text, std::move(file), registry, [](auto, auto) {});
}

Result<Suite> detail::read_examples(std::string_view text, std::string file,
                                    const Registry& registry, const TreeVisitor& visit) {
  const auto read = detail::source_of(text, std::move(file), registry.limits());
  if (!read) return read.error();
  detail::CaseSource& source = **read;
  auto parsed = grammar::parse_rules(source.text, source.text, registry.limits().nesting);
  if (parsed.mistake) return error_of(*parsed.mistake, source.file, source.text);
  visit(source.text, parsed.trees);
  const std::vector<Example> examples = examples_in(source.text, std::exchange(parsed.trees, {}));
  source.code = source.text;
  detail::SuiteReader reader(*read, registry);
  for (const detail::Example& example : examples) {
    reader.add_example(example, detail::span_of(example, source));
  }
  return std::move(reader).finish();
}

}  // namespace dimly
