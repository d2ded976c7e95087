#include "interpreter/graph/problem_log.hpp"

#include <fmt/core.h>

#include "interpreter/graph/op_text.hpp"
#include "interpreter/registry/op_names.hpp"
#include "interpreter/values/exchange.hpp"

namespace dimly::detail {

void ProblemLog::add(Entry entry) {
  failures_.emplace(entry.site.node, entries_.size());
  for (const NodeId caller : entry.callers) failures_.emplace(caller, entries_.size());
  entries_.push_back(std::move(entry));
}

void ProblemLog::failed(Site site, Error error) {
  if (!failures_.contains(site.node))
    add({Problem::Kind::Failed, std::move(error), std::move(site)});
}

void ProblemLog::lacks_rule(Site site, bool used_annotation) {
  const OpReference& reference = *site.op->reference;
  const auto [first, is_new] = missing_ops_.emplace(reference.name, entries_.size());
  failures_.emplace(site.node, first->second);
  if (!is_new) return;
  std::string message = fmt::format("there is no rule for {}", reference.name);
  if (reference.version) message += fmt::format(" at version {}", *reference.version);
  if (used_annotation) message += "; its declared output types are taken on trust";
  add({Problem::Kind::NoRule, {Error::Kind::Usage, std::move(message)}, std::move(site)});
}

void ProblemLog::lacks_attribute(Site site, std::string_view attribute) {
  std::string message =
      fmt::format("the rule has no attribute '{}', and ran without it", attribute);
  entries_.push_back(
      {Problem::Kind::UnknownAttribute, {Error::Kind::Usage, std::move(message)}, std::move(site)});
}

void ProblemLog::lacks_constraint(Site site) {
  if (std::exchange(lacks_constraint_, true)) return;
  entries_.push_back({Problem::Kind::IncompleteConstraints,
                      {Error::Kind::Limit,
                       "a condition here is too large to keep, so the constraints are incomplete"},
                      std::move(site)});
}

void ProblemLog::fits_only_empty(Site site, std::string_view requirement) {
  std::string message =
      fmt::format("these shapes fit only if {}, which takes an empty input", requirement);
  entries_.push_back(
      {Problem::Kind::OnlyEmpty, {Error::Kind::Usage, std::move(message)}, std::move(site)});
}

void ProblemLog::rejected(Site site, Error error, std::size_t since) {
  const NodeId node = site.node;
  Entry entry{Problem::Kind::Failed, std::move(error), std::move(site)};
  // A rejection that only passes on one from inside is told as that one.
  for (const BodyId inner_body : std::span(rejections_).subspan(since)) {
    const auto found = pending_.find(inner_body);
    if (found == pending_.end() || found->second.time < since) continue;
    Entry inner = std::move(pending_.extract(found).mapped().entry);
    if (entry.callers.empty() && entry.error.message.starts_with(inner.error.message)) {
      entry = std::move(inner);
      entry.callers.push_back(node);
    }
  }
  rejections_.resize(since);
  const BodyId body = program_.nodes[node].body;
  if (body == kMainBody) return add(std::move(entry));
  pending_.insert_or_assign(body, Pending{clock(), std::move(entry)});
  rejections_.push_back(body);
}

Problem ProblemLog::describe(const Entry& entry) const {
  const NodeId outermost = entry.callers.empty() ? entry.site.node : entry.callers.back();
  std::string path = program_.scope(program_.nodes[outermost].body);
  for (std::size_t at = entry.callers.size(); at-- > 0;) {
    const NodeId inner = at == 0 ? entry.site.node : entry.callers[at - 1];
    const std::string_view body = program_.bodies[program_.nodes[inner].body].name;
    if (body.empty()) continue;
    path +=
        fmt::format("{}{}/{}", path.empty() ? "" : "/", program_.label(entry.callers[at]), body);
  }
  Problem problem{
      entry.kind, entry.error,
      fmt::format("{}{}{}", path, path.empty() ? "" : "/", program_.label(entry.site.node)),
      describe_op(*entry.site.op->reference)};
  const std::span<const ValueId> inputs = program_.inputs_of(program_.nodes[entry.site.node]);
  constexpr Budget::Work kOrdinaryPart = {.bytes = 1024};
  budget_.count_excess(
      {.bytes = problem.node.size() + problem.op.size() + problem.error.message.size()},
      kOrdinaryPart);
  for (std::size_t at = 0; at < entry.site.inputs.size(); ++at) {
    const TypeRef type = entry.site.inputs[at];
    budget_.count_excess({.bytes = type->bytes}, kOrdinaryPart);
    problem.inputs.push_back(
        {std::string(inputs[at] == kNoId ? "" : program_.values[inputs[at]].name),
         export_type(type->value)});
  }
  if (entry.kind == Problem::Kind::NoRule) {
    const OpReference& reference = *entry.site.op->reference;
    const Program::Op& form = program_.ops[program_.nodes[entry.site.node].op];
    problem.stub = rule_stub(divide(registry_, reference.name), reference, form, problem.inputs);
  }
  return problem;
}

void ProblemLog::report(Findings& findings) {
  for (auto& [body, pending] : pending_) {
    pending.entry.kind = Problem::Kind::DeadBranch;
    pending.entry.error.message += "; so this subgraph is taken never to run";
    add(std::move(pending.entry));
  }
  for (const Entry& entry : entries_) findings.problems.push_back(describe(entry));
  findings.failures = std::move(failures_);
}

}  // namespace dimly::detail
