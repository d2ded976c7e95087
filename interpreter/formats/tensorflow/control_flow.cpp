// A loop is a frame: the nodes from its `Enter`s to the first outputs of its `Switch`es. To the
// frame around it, it is one *unit*, as a node is.
//
// Any other `Switch` leaves all but one of its outputs dead, and a node with a dead input does not
// run, unless it is a `Merge`. So each unit has *guards*, all of which hold if it runs. Units with
// a guard on the same predicate become the branches of a choice, where what they require of the
// sizes is required only if that branch is taken.
#include "interpreter/formats/tensorflow/control_flow.hpp"

#include <fmt/core.h>

#include <set>

namespace dimly::detail::tensorflow {
namespace {

/// A node, or a frame after the last node.
using Unit = std::uint32_t;
using FrameId = std::uint32_t;
constexpr FrameId kOutermost = 0;
constexpr std::uint32_t kControlEdge = kNoId;

struct Need {
  Unit unit;
  Edge through;
};
using Needs = std::vector<std::vector<Need>>;

/// A search in depth, with its path on the heap. `fail` gets a node on a cycle.
template <typename Fail>
std::vector<Unit> in_order(const std::vector<Unit>& units, const Needs& needs, const Fail& fail) {
  enum class Visit : std::uint8_t { Never, OnPath, Done };
  std::vector<Visit> visits(needs.size());
  std::vector<Unit> order;
  std::vector<std::pair<Unit, std::size_t>> path;
  const auto enter = [&](Unit unit) {
    if (visits[unit] != Visit::Never) return;
    visits[unit] = Visit::OnPath;
    path.emplace_back(unit, 0);
  };
  for (const Unit start : units) {
    for (enter(start); !path.empty();) {
      auto& [unit, next] = path.back();
      if (next == needs[unit].size()) {
        visits[unit] = Visit::Done;
        order.push_back(unit);
        path.pop_back();
        continue;
      }
      const Need need = needs[unit][next++];
      if (visits[need.unit] == Visit::OnPath) fail(need.through.node);
      enter(need.unit);
    }
  }
  return order;
}

struct Frame {
  FrameId parent = kNoId;
  std::size_t depth = 0;
  std::string_view name = {};
  std::vector<Unit> units = {};
};

/// The predicate of a `Switch` chooses one of its outputs.
struct Guard {
  Edge predicate;
  std::uint32_t branches;
  std::uint32_t branch;
  Index source;

  auto choice() const { return std::pair(predicate, branches); }
  bool operator==(const Guard& other) const {
    return choice() == other.choice() && branch == other.branch;
  }
};
using Guards = std::vector<Guard>;

bool has_guard(const Guards& guards, const Guard& guard) {
  return std::ranges::find(guards, guard) != guards.end();
}

class Planner {
 public:
  Planner(const Body& body, const NodeSet& included, Allowance& allowance)
      : body_(body), included_(included), allowance_(allowance) {}

  Plan plan() {
    const std::vector<Index> nodes = sorted_nodes();
    if (std::ranges::none_of(nodes, [&](Index node) { return steers(role(node)); })) {
      Plan plan;
      plan.reserve(nodes.size());
      for (const Index node : nodes) plan.push_back({.node = node});
      return plan;
    }
    frame_of_.resize(body_.nodes.size());
    entered_.resize(body_.nodes.size());
    for (const Index node : nodes) find_frame(node);
    const std::vector<Unit> units = sorted_units(nodes);
    guards_.resize(needs_.size());
    closed_.resize(needs_.size());
    stages_.resize(needs_.size(), kNoId);
    for (const Unit unit : units) {
      frames_[frame_around(unit)].units.push_back(unit);
      find_guards(unit);
    }
    return arrange(frames_[kOutermost].units, 0);
  }

 private:
  static bool steers(Role role) {
    return role == Role::Switch || role == Role::IndexSwitch || role == Role::Enter ||
           role == Role::Exit || role == Role::NextIteration;
  }
  bool is_node(Unit unit) const { return unit < body_.nodes.size(); }
  Role role(Unit unit) const { return is_node(unit) ? body_.nodes[unit].role : Role::Plain; }
  Edge input(Index node, std::size_t at) const { return body_.nodes[node].inputs[at]; }
  Edge predicate(Index node) const { return body_.origin_of(input(node, 1)); }

  bool is_back_edge(Index node, Edge edge) const {
    return role(node) == Role::Merge && role(edge.node) == Role::NextIteration;
  }
  bool is_loop_merge(Unit unit) const {
    return role(unit) == Role::Merge &&
           std::ranges::any_of(body_.nodes[unit].inputs,
                               [&](Edge edge) { return is_back_edge(unit, edge); });
  }
  bool is_loop_switch(Unit unit) const {
    return role(unit) == Role::Switch && frame_of_[unit] != kOutermost &&
           role(predicate(unit).node) == Role::LoopCond;
  }

  [[noreturn]] void fail(Index node, std::string_view fault) const {
    fail_graph(Error::Kind::Malformed, fmt::format("node '{}' {}", body_.nodes[node].name, fault));
  }
  std::vector<Unit> sorted(const std::vector<Unit>& units) const {
    return in_order(units, needs_,
                    [&](Index node) { fail(node, "lies on a cycle that is no loop"); });
  }

  std::vector<Index> sorted_nodes() {
    std::vector<Index> nodes;
    needs_.resize(body_.nodes.size());
    for (Index node = 0; node < body_.nodes.size(); ++node) {
      if (!included_[node]) continue;
      const auto need = [&](Edge edge) {
        if (included_[edge.node] && !is_back_edge(node, edge))
          needs_[node].push_back({edge.node, edge});
      };
      std::ranges::for_each(body_.nodes[node].inputs, need);
      for (const Index control : body_.nodes[node].controls) need({control, kControlEdge});
      nodes.push_back(node);
    }
    return sorted(nodes);
  }

  // Frames

  Unit unit_of(FrameId frame) const { return static_cast<Unit>(body_.nodes.size() + frame); }
  FrameId frame_around(Unit unit) const {
    return is_node(unit) ? frame_of_[unit] : frames_[unit - body_.nodes.size()].parent;
  }
  std::size_t depth_of(Unit unit) const { return frames_[frame_around(unit)].depth; }

  FrameId frame_of(Edge edge) const {
    if (role(edge.node) == Role::Enter) return entered_[edge.node];
    const FrameId own = frame_of_[edge.node];
    return edge.output == 0 && is_loop_switch(edge.node) ? frames_[own].parent : own;
  }

  void find_frame(Index node) {
    FrameId& frame = frame_of_[node];
    const bool leaves = leaves_loop(node);
    for (const Need& need : needs_[node]) {
      if (leaves && need.through.output == kControlEdge) continue;
      FrameId other = frame_of(need.through);
      if (frames_[other].depth > frames_[frame].depth) std::swap(frame, other);
      if (other != frame && other != kOutermost) fail(node, "has inputs from different loops");
    }
    if (role(node) == Role::Enter) entered_[node] = frame_entered_by(node);
    if (is_loop_merge(node) &&
        (frame == kOutermost || body_.nodes[node].inputs.size() != 2 ||
         is_back_edge(node, input(node, 0)) == is_back_edge(node, input(node, 1)))) {
      fail(node, "must merge one Enter and one NextIteration");
    }
    if (role(node) == Role::Exit && !leaves) {
      fail(node, "leaves a loop other than through a Switch on its LoopCond");
    }
  }

  /// Such a node runs once, after the loop, though it may wait for nodes within.
  bool leaves_loop(Index node) const {
    if (role(node) != Role::Exit && role(node) != Role::Identity) return false;
    const Edge origin = body_.origin_of(input(node, 0));
    return origin.output == 0 && is_loop_switch(origin.node);
  }

  FrameId frame_entered_by(Index enter) {
    const FrameId parent = frame_of_[enter];
    const std::string_view name =
        find_bytes(value_of(body_.nodes[enter].attributes, "frame_name"), attr_value::kString);
    const auto [entry, is_new] = frame_ids_.try_emplace({parent, name}, frames_.size());
    if (is_new) frames_.push_back({parent, nested(frames_[parent].depth), name});
    return entry->second;
  }

  std::size_t nested(std::size_t depth) const {
    const std::size_t most = allowance_.limits.graph_nesting;
    if (depth >= most) fail_limit("subgraphs inside one another", "graph_nesting", most);
    return depth + 1;
  }

  /// What one node needs of another becomes a need between their units in the nearest frame that
  /// holds both.
  std::vector<Unit> sorted_units(std::vector<Unit> units) {
    const Needs of_nodes = std::exchange(needs_, Needs(body_.nodes.size() + frames_.size()));
    for (const Index node : units) {
      for (Need need : of_nodes[node]) {
        Unit user = node;
        while (frame_around(user) != frame_around(need.unit)) {
          Unit& deeper = depth_of(user) >= depth_of(need.unit) ? user : need.unit;
          deeper = unit_of(frame_around(deeper));
        }
        if (user != need.unit) needs_[user].push_back(need);
      }
    }
    for (FrameId frame = 1; frame < frames_.size(); ++frame) units.push_back(unit_of(frame));
    return sorted(units);
  }

  // Guards

  Guards guards_of(const Need& need) const {
    Guards guards = guards_[need.unit];
    const bool is_switch = role(need.unit) == Role::IndexSwitch ||
                           (role(need.unit) == Role::Switch && !is_loop_switch(need.unit));
    if (!is_switch || need.through.output == kControlEdge) return guards;
    const Guard own{predicate(need.unit), body_.nodes[need.unit].output_count, need.through.output,
                    need.unit};
    if (!has_guard(guards, own)) guards.push_back(own);
    return guards;
  }

  void find_guards(Unit unit) {
    if (role(unit) == Role::Merge) return find_merged_guards(unit);
    Guards& all = guards_[unit];
    for (const Need& need : needs_[unit]) {
      for (const Guard& guard : guards_of(need)) {
        if (!has_guard(all, guard)) nested(all.size()), all.push_back(guard);
      }
    }
  }

  /// A merge has the guards that its inputs share. If each input has one more, and those are the
  /// branches of one predicate, it closes that choice.
  void find_merged_guards(Index merge) {
    std::vector<Guards> ways;
    for (const Need& need : needs_[merge]) {
      if (need.through.output != kControlEdge) ways.push_back(guards_of(need));
    }
    if (ways.size() != body_.nodes[merge].inputs.size()) return;
    Guards& shared = guards_[merge] = ways.front();
    for (const Guards& way : ways) {
      std::erase_if(shared, [&](const Guard& guard) { return !has_guard(way, guard); });
    }
    std::vector<Edge> by_branch(ways.size());
    for (std::size_t at = 0; at < ways.size(); ++at) {
      std::erase_if(ways[at], [&](const Guard& guard) { return has_guard(shared, guard); });
      if (ways[at].size() != 1) return;
      const Guard& own = ways[at].front();
      if (own.choice() != ways[0].front().choice() || own.branches != ways.size()) return;
      if (std::exchange(by_branch[own.branch], input(merge, at)).node != kNoId) return;
    }
    closed_[merge] = {ways[0].front(), std::move(by_branch)};
  }

  // Tasks

  bool closes(Unit unit, std::size_t depth) const {
    return closed_[unit] && guards_[unit].size() == depth;
  }

  /// The guard that puts a unit into a choice, inside so many others; or null.
  const Guard* guard_at(Unit unit, std::size_t depth) const {
    if (guards_[unit].size() > depth) return &guards_[unit][depth];
    return closed_[unit] ? &closed_[unit]->guard : nullptr;
  }

  /// 1 if the user must come after the whole choice that has the unit which it needs.
  std::uint32_t delay(Unit needed, Unit user, std::size_t depth) const {
    const Guard* before = guard_at(needed, depth);
    const Guard* after = guard_at(user, depth);
    if (before == nullptr) return 0;
    return closes(needed, depth) || after == nullptr || after->choice() != before->choice() ? 1 : 0;
  }

  /// One predicate may steer many choices, each of which needs the one before. So each unit gets
  /// the first stage at which its inputs are there. Those in branches then move to the last stage
  /// that their users allow, which keeps a branch together.
  void find_stages(const std::vector<Unit>& units, std::size_t depth) {
    for (const Unit unit : units) {
      std::uint32_t stage = 0;
      for (const Need& need : needs_[unit]) {
        if (stages_[need.unit] == kNoId) continue;
        stage = std::max(stage, stages_[need.unit] + delay(need.unit, unit, depth));
      }
      stages_[unit] = stage;
      allowance_.spend(1 + needs_[unit].size() / 16);
    }
    std::map<Unit, std::uint32_t> latest;
    for (auto unit = units.rbegin(); unit != units.rend(); ++unit) {
      if (const auto found = latest.find(*unit); found != latest.end())
        stages_[*unit] = found->second;
      for (const Need& need : needs_[*unit]) {
        if (stages_[need.unit] == kNoId || guards_[need.unit].size() <= depth) continue;
        const std::uint32_t allowed = stages_[*unit] - delay(need.unit, *unit, depth);
        std::uint32_t& stage = latest.try_emplace(need.unit, allowed).first->second;
        stage = std::min(stage, allowed);
      }
    }
  }

  /// The units are in order, and lie inside `depth` choices.
  Plan arrange(const std::vector<Unit>& units, std::size_t depth) {
    find_stages(units, depth);
    using Place = std::pair<std::uint32_t, std::optional<std::pair<Edge, std::uint32_t>>>;
    std::map<Place, std::vector<Unit>> groups;
    for (const Unit unit : units) {
      const Guard* guard = guard_at(unit, depth);
      Place place{std::exchange(stages_[unit], kNoId), std::nullopt};
      if (guard != nullptr) place.second = guard->choice();
      groups[place].push_back(unit);
    }
    Plan plan;
    for (const auto& [place, members] : groups) {
      if (place.second) {
        plan.push_back(choice_of(members, depth));
        continue;
      }
      for (const Unit unit : members) {
        if (!is_loop_merge(unit)) plan.push_back(task_of(unit));
      }
    }
    return plan;
  }

  Task task_of(Unit unit) {
    if (!is_node(unit)) return loop_of(frames_[unit - body_.nodes.size()]);
    return {is_loop_switch(unit) ? Task::Kind::LoopSwitch : Task::Kind::Node, unit};
  }

  Task choice_of(const std::vector<Unit>& members, std::size_t depth) {
    const Guard& guard = *guard_at(members.front(), depth);
    Task task{Task::Kind::Choice, guard.source};
    allowance_.spend(guard.branches);
    std::vector<std::vector<Unit>> branches(guard.branches);
    for (const Unit unit : members) {
      if (const auto& closed = closed_[unit]; closed && closes(unit, depth)) {
        task.merges.emplace_back(unit, closed->inputs);
      } else {
        branches[guards_[unit][depth].branch].push_back(unit);
      }
    }
    for (const std::vector<Unit>& branch : branches)
      task.parts.push_back(arrange(branch, depth + 1));
    return task;
  }

  Task loop_of(const Frame& frame) {
    const auto is_test = [&](Unit unit) { return role(unit) == Role::LoopCond; };
    if (std::ranges::count_if(frame.units, is_test) != 1) {
      fail_graph(Error::Kind::Malformed,
                 fmt::format("the loop '{}' must have one LoopCond", frame.name));
    }
    Task task{Task::Kind::Loop, *std::ranges::find_if(frame.units, is_test)};
    find_states(frame, task);
    const std::vector<Unit> test = needed_by(task.node, frame);
    task.invariants = taken_from_outside(test);
    task.parts.push_back(arrange(frame.units, 0));
    task.parts.push_back(arrange(test, 0));
    return task;
  }

  void find_states(const Frame& frame, Task& task) const {
    std::map<Edge, std::size_t> unleft;
    for (const Unit unit : frame.units) {
      if (is_loop_merge(unit)) {
        const std::size_t back = is_back_edge(unit, input(unit, 0)) ? 0 : 1;
        unleft[{unit}] = task.states.size();
        task.states.push_back({unit, input(unit, 1 - back), input(unit, back)});
      } else if (is_loop_switch(unit)) {
        const auto state = unleft.extract(body_.origin_of(input(unit, 0)));
        (state ? task.states[state.mapped()].exit : task.stray_exits.emplace_back()) = unit;
      }
    }
  }

  /// In order, and with the unit itself.
  std::vector<Unit> needed_by(Unit last, const Frame& frame) const {
    std::set<Unit> wanted = {last};
    std::vector<Unit> units;
    for (auto unit = frame.units.rbegin(); unit != frame.units.rend(); ++unit) {
      if (!wanted.contains(*unit)) continue;
      units.push_back(*unit);
      for (const Need& need : needs_[*unit]) wanted.insert(need.unit);
    }
    std::ranges::reverse(units);
    return units;
  }

  std::vector<Edge> taken_from_outside(std::vector<Unit> units) const {
    const std::size_t own = units.size();
    for (std::size_t at = 0; at < units.size(); ++at) {
      if (is_node(units[at])) continue;
      std::ranges::copy(frames_[units[at] - body_.nodes.size()].units, std::back_inserter(units));
    }
    const std::set<Unit> inside(units.begin(), units.end());
    std::set<Edge> taken;
    for (std::size_t at = 0; at < units.size(); ++at) {
      if (!is_node(units[at]) || (at < own && is_loop_merge(units[at]))) continue;
      for (const Edge edge : body_.nodes[units[at]].inputs) {
        if (!inside.contains(edge.node)) taken.insert(edge);
      }
    }
    return {taken.begin(), taken.end()};
  }

  /// The choice that a merge closes, and its input from each branch.
  struct Closing {
    Guard guard;
    std::vector<Edge> inputs;
  };

  const Body& body_;
  const NodeSet& included_;
  Allowance& allowance_;
  std::vector<Frame> frames_ = {{}};
  std::map<std::pair<FrameId, std::string_view>, FrameId> frame_ids_;
  /// By node: the frame that it runs in, and for an `Enter` the frame that it leads into.
  std::vector<FrameId> frame_of_;
  std::vector<FrameId> entered_;
  // By unit.
  Needs needs_;
  std::vector<Guards> guards_;
  std::vector<std::optional<Closing>> closed_;
  /// `kNoId` for all but those that are being arranged.
  std::vector<std::uint32_t> stages_;
};

}  // namespace

Plan plan_nodes(const Body& body, const NodeSet& nodes, Allowance& allowance) {
  return Planner(body, nodes, allowance).plan();
}

}  // namespace dimly::detail::tensorflow
