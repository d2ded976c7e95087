#include "interpreter/platform/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <thread>

#include "interpreter/platform/system.hpp"

namespace dimly::detail {
namespace {

namespace fs = std::filesystem;
using Pieces = std::span<const std::string_view>;
using std::chrono::nanoseconds;

/// A page of memory, which is the least that a load can cost.
constexpr std::size_t kBlock = 4096;
/// In blocks. Loads that follow one another read further ahead each time, up to the second.
constexpr std::size_t kFirstRead = 16, kLongestReadAhead = 64;
/// Keeping track of which blocks are loaded takes 256 MiB at this size.
constexpr std::size_t kLargestFile = std::size_t{1} << 40;
/// The bytes that are copied at a time.
constexpr std::size_t kChunk = std::size_t{1} << 18;

/// Linux and Windows stamp files by a clock that ticks every 1 to 16 ms. Once the tick of the last
/// change is over, any further change gives another stamp.
void outlast_tick(const Stamp& stamp) {
  constexpr int kLongestTickMs = 16;
  for (int waited = 0; waited <= kLongestTickMs; ++waited) {
    const std::optional<nanoseconds> now = coarse_file_time();
    if (!now || *now > stamp.changed) return;
    if (*now + std::chrono::milliseconds(kLongestTickMs) < stamp.changed) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

/// The file is closed between uses, so that a program may hold any number of snapshots.
class Snapshot::File {
 public:
  File(const fs::path& path, Descriptor descriptor, const Stamp& stamp)
      : name_(path),
        descriptor_(std::move(descriptor)),
        stamp_(stamp),
        memory_(static_cast<std::size_t>(stamp.size)),
        loaded_((memory_.size() + kBlock - 1) / kBlock),
        missing_(loaded_.size()) {
    std::error_code ignored;
    path_ = fs::absolute(path, ignored);
    read_blocks(0, kFirstRead);
  }

  std::string_view bytes() const { return {memory_.data(), memory_.size()}; }
  bool is_whole() const { return missing_ == 0; }

  void load(std::string_view part) {
    const std::size_t end = (offset_of(part) + part.size() + kBlock - 1) / kBlock;
    for (std::size_t block = offset_of(part) / kBlock; block < end; ++block) {
      if (loaded_[block] != 0) continue;
      ahead_ = block == next_block_ ? std::min(2 * ahead_, kLongestReadAhead) : 1;
      read_blocks(block, std::max(end - block, ahead_));
    }
  }

  std::optional<Error> close() {
    // What was loaded can be compared later. For the rest there is only the stamp.
    if (!is_whole()) outlast_tick(stamp_);
    if (!failure_ && !is_intact(descriptor_, stamp_)) failure_ = changed("while");
    descriptor_.close();
    return failure_;
  }

  std::optional<Error> copy(Pieces pieces, const Sink& sink) {
    const std::lock_guard lock(mutex_);
    return copy_from(Descriptor(path_, FileAccess::Peek), pieces, sink);
  }

  std::optional<Error> write(Pieces pieces, const fs::path& path, SharedBlob blob) {
    const std::lock_guard lock(mutex_);
    Descriptor current(path_, FileAccess::Peek);
    const Stamp target = stamp_of(path);
    const auto produce = [&](const Sink& sink) { return copy_from(current, pieces, sink); };
    if (std::optional<Error> error = write_stream(path, produce, blob)) return error;
    if (target.device == stamp_.device && target.inode == stamp_.inode)
      replaced(std::move(current));
    return std::nullopt;
  }

 private:
  std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - memory_.data());
  }
  bool contains(std::string_view piece) const {
    return !std::less()(piece.data(), bytes().data()) &&
           std::less()(piece.data(), bytes().data() + bytes().size());
  }
  std::span<char> blocks(std::size_t first, std::size_t end) const {
    return {memory_.data() + first * kBlock,
            std::min(end * kBlock, memory_.size()) - first * kBlock};
  }

  /// Stops at a block that is loaded, as a reader may have views of it.
  void read_blocks(std::size_t first, std::size_t count) {
    std::size_t end = first;
    while (end < std::min(first + count, loaded_.size()) && loaded_[end] == 0) loaded_[end++] = 1;
    missing_ -= end - first;
    next_block_ = end;
    if (failure_ || descriptor_.read_at(first * kBlock, blocks(first, end))) return;
    failure_ = errno == 0 ? changed("while") : file_failure("read", name_);
  }

  Error changed(std::string_view when) const {
    return {Error::Kind::Unreadable,
            fmt::format("'{}' has changed {} it was read; open it again", path_text(name_), when)};
  }

  /// Giving a file another name, or none, changes its stamp but not its bytes.
  static bool is_intact(const Descriptor& file, const Stamp& stamp) {
    const Stamp now = stamp_of(file);
    return now.size == stamp.size && now.modified == stamp.modified;
  }

  bool agrees_with_loaded(const Descriptor& file) const {
    std::array<char, kBlock> buffer = {};
    for (std::size_t block = 0; block < loaded_.size(); ++block) {
      if (loaded_[block] == 0) continue;
      const std::span<char> ours = blocks(block, block + 1);
      const std::span<char> theirs = std::span(buffer).first(ours.size());
      if (!file.read_at(block * kBlock, theirs) || !std::ranges::equal(ours, theirs)) return false;
    }
    return true;
  }

  std::optional<Error> copy_from(const Descriptor& current, Pieces pieces, const Sink& sink) const {
    const Descriptor& original = original_ ? descriptor_ : current;
    const auto is_unchanged = [&] {
      return stamp_of(current) == stamp_ &&
             (!original_ || is_whole() || is_intact(original, *original_));
    };
    if (!current) return changed("since");
    if (!is_unchanged() || (!original_ && !agrees_with_loaded(current))) return changed("since");
    for (const std::string_view piece : pieces) {
      if (is_whole() || !contains(piece) || is_loaded(piece)) {
        sink(piece);
      } else if (!stream(original, piece, sink)) {
        return errno == 0 ? changed("since") : file_failure("read", name_);
      }
    }
    return is_unchanged() ? std::nullopt : std::optional(changed("since"));
  }

  bool is_loaded(std::string_view part) const {
    const std::uint8_t* end =
        loaded_.data() + (offset_of(part) + part.size() + kBlock - 1) / kBlock;
    return std::find(loaded_.data() + offset_of(part) / kBlock, end, 0) == end;
  }

  bool stream(const Descriptor& file, std::string_view part, const Sink& sink) const {
    std::string buffer;
    for (; !part.empty(); part.remove_prefix(buffer.size())) {
      buffer.resize(std::min(part.size(), kChunk));
      if (!file.read_at(offset_of(part), buffer)) return false;
      sink(buffer);
    }
    return true;
  }

  /// The path may now lead to what we wrote, so the old file is held open for the unread parts.
  void replaced(Descriptor old) {
    if (!original_ && !is_whole()) descriptor_ = std::move(old);
    original_ = original_.value_or(stamp_);
    stamp_ = stamp_of(path_);
    outlast_tick(stamp_);
  }

  fs::path name_;
  fs::path path_;
  Descriptor descriptor_;
  /// Of the file that `path_` should lead to, and of the one that was read if that is another.
  Stamp stamp_;
  std::optional<Stamp> original_;
  std::mutex mutex_;

  SparseMemory memory_;
  std::vector<std::uint8_t> loaded_;
  std::size_t missing_;
  std::size_t next_block_ = 0;
  std::size_t ahead_ = kFirstRead;
  std::optional<Error> failure_;
};

Snapshot::Snapshot() = default;
Snapshot::Snapshot(Snapshot&& other) noexcept = default;
Snapshot::~Snapshot() = default;

Result<Snapshot> Snapshot::open(const fs::path& path, std::size_t limit,
                                std::string_view limit_name) {
  // Opening a named pipe only to look at it would hang up on its writer.
  std::error_code ignored;
  const bool is_regular = !stream_named(path) && fs::is_regular_file(path, ignored);
  Descriptor descriptor = is_regular ? Descriptor(path, FileAccess::Peek) : Descriptor();
  const Stamp stamp = stamp_of(descriptor);
  if (stamp.size <= 0 || std::cmp_greater(stamp.size, std::max(limit, kLargestFile))) {
    Result<std::string> bytes = read_bytes(path, limit, limit_name);
    return bytes ? Result<Snapshot>(owning(*std::move(bytes))) : bytes.error();
  }
  Snapshot snapshot;
  snapshot.file_ = std::make_unique<File>(path, std::move(descriptor), stamp);
  snapshot.bytes_ = snapshot.file_->bytes();
  return snapshot;
}

Snapshot Snapshot::owning(std::string bytes) {
  Snapshot snapshot;
  snapshot.owned_ = std::make_unique<const std::string>(std::move(bytes));
  snapshot.bytes_ = *snapshot.owned_;
  return snapshot;
}

Snapshot Snapshot::viewing(std::string_view bytes) {
  Snapshot snapshot;
  snapshot.bytes_ = bytes;
  return snapshot;
}

bool Snapshot::is_whole() const { return !file_ || file_->is_whole(); }

void Snapshot::load(std::string_view part) {
  if (file_ && !part.empty()) file_->load(part);
}

std::optional<Error> Snapshot::close() { return file_ ? file_->close() : std::nullopt; }

std::optional<Error> Snapshot::copy(Pieces pieces, const Sink& sink) const {
  if (file_) return file_->copy(pieces, sink);
  std::ranges::for_each(pieces, sink);
  return std::nullopt;
}

std::optional<Error> Snapshot::write(Pieces pieces, const fs::path& path, SharedBlob blob) const {
  if (file_) return file_->write(pieces, path, blob);
  const auto produce = [&](const Sink& sink) { return copy(pieces, sink); };
  return write_stream(path, produce, blob);
}

}  // namespace dimly::detail
