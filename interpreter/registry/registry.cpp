#include <fmt/format.h>

#include "interpreter/platform/files.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/registry/layer.hpp"
#include "interpreter/registry/saving.hpp"
#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

using detail::Layer;

std::vector<Error> push(std::shared_ptr<Layer> layer, std::shared_ptr<const Layer>& top) {
  std::vector<Error> mistakes = layer->check_all();
  if (mistakes.empty()) top = std::move(layer);
  return mistakes;
}

Error unknown_op(const Registry& registry, const Layer& top, const OpReference& reference) {
  const std::string& name = reference.name;
  if (const detail::OpEntry* entry = top.find_op(name, detail::kHighest)) {
    while (entry->older != nullptr) entry = entry->older;
    return {Error::Kind::Usage, fmt::format("{} has no rule at version {}; its first is {}", name,
                                            *reference.version, entry->version)};
  }
  const std::vector<std::string> names = registry.op_names();
  std::vector<std::string_view> candidates(names.begin(), names.end());
  // A pack's name that two ops share does not make them alike.
  const detail::OpName wanted = top.divide(name);
  const std::string prefix = std::string(wanted.pack) + '.';
  std::erase_if(candidates, [&](std::string_view other) {
    return other.starts_with(prefix) && !detail::is_near(wanted.name, other.substr(prefix.size()));
  });
  std::string advice = detail::suggestion(name, candidates);
  // The pack may be what is missing.
  for (const std::string& pack : registry.pack_names()) {
    const std::string guess = detail::OpName(pack, name).full();
    if (top.find_op(guess, detail::kHighest) != nullptr)
      advice = fmt::format("; did you mean '{}'?", guess);
  }
  return {Error::Kind::Usage, fmt::format("unknown op '{}'{}", name, advice)};
}

}  // namespace

std::vector<detail::RuleText> detail::read_rules(const std::vector<std::filesystem::path>& paths,
                                                 const Limits& limits, std::vector<Error>& unread) {
  std::vector<RuleText> texts;
  for (const std::filesystem::path& file : find_files(paths, {FileKind::Rules}, unread)) {
    Result<std::string> text = read_text_file(file, limits);
    if (text) {
      texts.emplace_back(path_text(file), *std::move(text));
    } else {
      unread.push_back(text.error());
    }
  }
  return texts;
}

std::vector<Error> detail::load_rules(Registry& registry, std::vector<RuleText> texts) {
  std::shared_ptr<const Layer>& top = RegistryAccess::top(registry);
  auto layer = std::make_shared<Layer>(top, registry.limits());
  for (RuleText& file : texts) layer->add_text(std::move(file.first), std::move(file.second));
  return push(std::move(layer), top);
}

Registry::Registry(const Limits& limits) : top_(Layer::shipped(limits)) {}

std::vector<Error> Registry::load(const std::vector<std::filesystem::path>& paths) {
  if (paths.empty()) return {};
  std::vector<Error> unread;
  std::vector<detail::RuleText> texts = detail::read_rules(paths, limits(), unread);
  return unread.empty() ? detail::load_rules(*this, std::move(texts)) : unread;
}

std::vector<Error> Registry::load_text(std::string_view text, std::string name) {
  if (std::optional<Error> error = detail::size_error(text, name, limits())) return {*error};
  auto layer = std::make_shared<Layer>(top_, limits());
  layer->add_text(std::move(name), grammar::decode_text(std::string(text)));
  return push(std::move(layer), top_);
}

void Registry::add_function(std::string name, std::size_t argument_count, HostFunction function) {
  auto layer = std::make_shared<Layer>(top_, limits());
  layer->add_host_function(std::move(name), {argument_count, std::move(function)});
  top_ = std::move(layer);
}

Result<Op> Registry::op(std::string_view reference) const {
  const Result<OpReference> parsed = OpReference::parse(reference, limits());
  return parsed ? op(*parsed) : parsed.error();
}

Result<Op> Registry::op(const OpReference& reference) const {
  const detail::OpEntry* entry =
      detail::RegistryAccess::find(*this, reference.name, reference.version);
  if (entry == nullptr) return unknown_op(*this, *top_, reference);
  return detail::RegistryAccess::bind(*this, *entry, reference);
}

std::vector<std::string> Registry::op_names(std::optional<std::string_view> pack) const {
  std::vector<std::string> names;
  top_->list_ops(pack, names);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::vector<std::string> Registry::pack_names() const {
  std::set<std::string> names;
  top_->list_packs(names);
  return {names.begin(), names.end()};
}

const Limits& Registry::limits() const { return top_->limits(); }

}  // namespace dimly
