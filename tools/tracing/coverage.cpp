// Points come from a file's syntax and runs meet them by offset, so shared heads count once.
#include <fmt/format.h>

#include <algorithm>

#include "interpreter/registry/layer.hpp"
#include "interpreter/registry/shipped.hpp"
#include "tools/tracing/observed_run.hpp"
#include "tools/tracing/tracing.hpp"

namespace dimly::detail {
namespace {

class FileCounts {
 public:
  FileCounts(std::string file, std::string_view text)
      : file_(std::move(file)), text_(text), counted_(text.data()) {
    const auto is_it = [&](const ShippedFile& shipped) {
      return shipped.path == file_ && shipped.text == text;
    };
    is_shipped = std::ranges::any_of(shipped_files(), is_it);
    for (const SyntaxTree& tree : grammar::parse_rules(text, text, Limits().nesting).trees) {
      if (tree.kind == Syntax::Pack) pack = pack_name_of(tree);
      collect(tree);
    }
  }

  void count(std::size_t offset) {
    if (const auto point = points_.find(offset); point != points_.end()) ++point->second.count;
  }

  /// The newest version of the op at or below `version`.
  void count_op(const std::string& name, std::int64_t version) {
    const auto later = ops_.upper_bound({name, version});
    if (later != ops_.begin() && std::prev(later)->first.first == name)
      count(std::prev(later)->second);
  }

  FileCoverage report() const {
    FileCoverage result{file_, {}};
    for (const auto& [offset, point] : points_) result.points.push_back(point);
    return result;
  }

  std::string pack;
  bool is_shipped = false;
  /// One of its ops ran.
  bool has_run = false;

 private:
  void collect(const SyntaxTree& tree) {
    const std::string first_line(tree.kind == Syntax::Arm || tree.kind == Syntax::Require
                                     ? tree.text.substr(0, tree.text.find('\n'))
                                     : "");
    if (tree.kind == Syntax::Arm) add(tree, CoveragePoint::Kind::Arm, first_line);
    if (tree.kind == Syntax::Require) add(tree, CoveragePoint::Kind::Require, first_line);
    if (tree.kind == Syntax::OpName) add_op(tree);
    for (const SyntaxTree& child : tree.children) collect(child);
  }

  void add_op(const SyntaxTree& tree) {
    const std::string name = OpName(pack, tree[0].text).full();
    const std::int64_t version = version_of(tree);
    ops_[{name, version}] = add(tree, CoveragePoint::Kind::Op,
                                version == 0 ? name : fmt::format("{}@{}", name, version));
  }

  std::size_t add(const SyntaxTree& tree, CoveragePoint::Kind kind, std::string text) {
    const char* start = tree.text.data();
    line_ += static_cast<int>(std::count(std::exchange(counted_, start), start, '\n'));
    const auto offset = static_cast<std::size_t>(start - text_.data());
    points_[offset] = {kind, line_, std::move(text)};
    return offset;
  }

  std::string file_;
  std::string_view text_;
  const char* counted_;
  int line_ = 1;
  std::map<std::size_t, CoveragePoint> points_;
  std::map<std::pair<std::string, std::int64_t>, std::size_t> ops_;
};

}  // namespace

class CoverageCounts {
 public:
  /// By text, since one file can be loaded under several paths.
  FileCounts& of(const std::string& file, std::string_view text) {
    if (const auto found = files.find(text); found != files.end()) return found->second;
    const std::string& kept = texts_.emplace_back(text);
    return files.try_emplace(kept, file, kept).first->second;
  }

  std::map<std::string_view, FileCounts> files;

 private:
  std::deque<std::string> texts_;
};

namespace {

class CountedRun final : private ObservedRun {
 public:
  CountedRun(const Op& op, CoverageCounts& counts)
      : ObservedRun(op), name_(op.name()), counts_(counts) {}

  void count(std::span<const Type> inputs) {
    const Value version = binding().slots[binding().rule->version_slot()];
    FileCounts& file = file_of(*binding().rule->head);
    file.has_run = true;
    file.count_op(name_, version.is(Value::Kind::Int) ? version.integer : INT64_MAX);
    run(inputs);
  }

 private:
  void observe(const Node& node, const Value* /*frame*/) override {
    if (node.step != Step::Arm && node.step != Step::Require) return;
    file_of(node).count(static_cast<std::size_t>(node.text.data() - node.source->text.data()));
  }

  FileCounts& file_of(const Node& node) {
    FileCounts*& file = files_[node.source];
    if (file == nullptr) file = &counts_.of(node.source->file, node.source->text);
    return *file;
  }

  const std::string& name_;
  CoverageCounts& counts_;
  std::map<const Source*, FileCounts*> files_;
};

std::vector<FileCoverage> shipped_report(const CoverageCounts& counts) {
  std::set<std::string> packs;
  for (const auto& [text, file] : counts.files) {
    if (file.has_run) packs.insert(file.pack);
  }
  std::vector<FileCoverage> files;
  for (const auto& [path, text, index] : shipped_files()) {
    if (const auto reached = counts.files.find(text); reached != counts.files.end()) {
      files.push_back(reached->second.report());
    } else if (const FileCounts file(std::string(path), text); packs.contains(file.pack)) {
      files.push_back(file.report());
    }
  }
  return files;
}

}  // namespace
}  // namespace dimly::detail

namespace dimly {

Coverage::Coverage() : counts_(std::make_unique<detail::CoverageCounts>()) {}
Coverage::Coverage(Coverage&& other) noexcept = default;
Coverage& Coverage::operator=(Coverage&& other) noexcept = default;
Coverage::~Coverage() = default;

void Coverage::include(const std::string& file, std::string_view text) {
  counts_->of(file, grammar::decode_text(std::string(text))).is_shipped = false;
}

void Coverage::run(const Op& op, std::span<const Type> inputs) {
  detail::CountedRun(op, *counts_).count(inputs);
}

std::vector<FileCoverage> Coverage::report() const {
  std::vector<FileCoverage> files;
  for (const auto& [text, file] : counts_->files) {
    if (!file.is_shipped) files.push_back(file.report());
  }
  if (files.empty()) files = detail::shipped_report(*counts_);
  std::ranges::sort(files, {}, &FileCoverage::file);
  return files;
}

}  // namespace dimly
