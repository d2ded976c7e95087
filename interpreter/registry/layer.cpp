// Looking names up through the layers.
#include "interpreter/registry/layer.hpp"

namespace dimly::detail {

Layer::Layer(std::shared_ptr<const Layer> below, const Limits& limits)
    : below_(std::move(below)), limits_(limits), context_(limits) {}

/// Frees a long chain of layers without recursion.
Layer::~Layer() {
  while (below_.use_count() == 1) below_ = std::shared_ptr<const Layer>(below_->below_);
}

const OpEntry* Layer::own_op(OpName op, std::int64_t version) const {
  const auto pack = packs_.find(op.pack);
  if (pack == packs_.end()) return nullptr;
  const Ops& ops = ops_on(pack->second, Pack::shelf_of(op.name));
  const auto newest = ops.find(op.name);
  const OpEntry* entry = newest != ops.end() ? newest->second : nullptr;
  while (entry != nullptr && entry->version > version) entry = entry->older;
  return entry;
}

const OpEntry* Layer::find_op(std::string_view full_name, std::int64_t version) const {
  const OpEntry* entry = nullptr;
  for (const Layer* layer = this; layer != nullptr && entry == nullptr; layer = layer->below()) {
    OpName::read(full_name, [&](OpName op) {
      entry = layer->own_op(op, version);
      return entry != nullptr;
    });
  }
  return entry;
}

OpName Layer::divide(std::string_view full_name) const {
  if (const OpEntry* entry = find_op(full_name, kHighest)) return entry->op_name();
  return OpName::read(full_name, [&](OpName op) { return !op.pack.empty() && has_pack(op.pack); });
}

bool Layer::has_pack(std::string_view name) const {
  const Layer* layer = this;
  while (layer != nullptr && !layer->packs_.contains(name)) layer = layer->below();
  return layer != nullptr;
}

Result<const Rule*> Layer::rule_of(const OpEntry& entry) {
  if (const Rule* rule = entry.rule.load(std::memory_order_acquire)) return rule;
  Layer& layer = *entry.layer;
  const std::lock_guard lock(layer.mutex_);
  const Rule* rule = layer.resolve(entry);
  if (rule == nullptr) return layer.mistakes_.front();
  return rule;
}

void Layer::list_ops(std::optional<std::string_view> pack, std::vector<std::string>& names) const {
  for (const Layer* layer = this; layer != nullptr; layer = layer->below()) {
    for (const auto& [pack_name, members] : layer->packs_) {
      if (pack && *pack != pack_name) continue;
      for (std::size_t shelf = 0; shelf < members.shelves.size(); ++shelf) {
        for (const auto& [name, entry] : layer->ops_on(members, shelf))
          names.push_back(entry->op_name().full());
      }
    }
  }
}

void Layer::list_type_sets(std::vector<OpName>& names) const {
  for (const Layer* layer = this; layer != nullptr; layer = layer->below()) {
    for (const auto& [pack_name, members] : layer->packs_) {
      for (const auto& [name, set] : layer->opened(members).type_sets)
        names.emplace_back(pack_name, name);
    }
  }
}

void Layer::list_packs(std::set<std::string>& names) const {
  for (const Layer* layer = this; layer != nullptr; layer = layer->below()) {
    for (const auto& [name, pack] : layer->packs_) {
      if (!name.empty()) names.insert(name);
    }
  }
}

template <typename Resolved>
const Resolved* Layer::find_named(Names<Resolved> Pack::*names, std::string_view name,
                                  const RuleFile& file) {
  spend(file, name, (file.uses.size() + file.pack.size()) / 16);
  for (const std::string_view pack_name : packs_seen_by(file.pack, file.uses)) {
    for (Layer* layer = this; layer != nullptr; layer = layer->below()) {
      spend(file, name, 1 + pack_name.size() / 64);
      const auto pack = layer->packs_.find(pack_name);
      if (pack == layer->packs_.end()) continue;
      const auto found = (layer->opened(pack->second).*names).find(name);
      if (found == (pack->second.*names).end()) continue;
      if (layer == this) return resolve(found->second);
      const std::lock_guard lock(layer->mutex_);
      const Resolved* resolved = layer->resolve(found->second);
      layer->check_waiting_functions();
      return layer->mistakes_.empty() ? resolved : nullptr;
    }
  }
  return nullptr;
}

template <typename Resolved>
std::vector<std::string_view> Layer::visible(Names<Resolved> Pack::*names, const RuleFile& file) {
  std::vector<std::string_view> all;
  for (const std::string_view pack_name : packs_seen_by(file.pack, file.uses)) {
    for (const Layer* layer = this; layer != nullptr; layer = layer->below()) {
      const auto pack = layer->packs_.find(pack_name);
      if (pack == layer->packs_.end()) continue;
      for (const auto& [name, named] : layer->opened(pack->second).*names) all.push_back(name);
      spend(file, file.source.text, (pack->second.*names).size());
    }
  }
  std::ranges::sort(all);
  return all;
}

const Function* Layer::function(std::string_view name, const RuleFile& file) {
  return find_named(&Pack::functions, name, file);
}

const TypeSet* Layer::type_set(std::string_view name, const RuleFile& file) {
  return find_named(&Pack::type_sets, name, file);
}

std::vector<std::string_view> Layer::function_names(const RuleFile& file) {
  return visible(&Pack::functions, file);
}

std::vector<std::string_view> Layer::type_set_names(const RuleFile& file) {
  return visible(&Pack::type_sets, file);
}

const HostEntry* Layer::host_function(std::string_view name) {
  for (const Layer* layer = this; layer != nullptr; layer = layer->below()) {
    const auto found = layer->host_functions_.find(name);
    if (found != layer->host_functions_.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace dimly::detail
