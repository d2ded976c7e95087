#pragma once

#include <memory>

#include "interpreter/platform/files.hpp"

namespace dimly::detail {

/// A private copy of a file, of which only the parts that a reader asks for are ever read. It maps
/// nothing, so nothing that happens to the file can harm whoever holds a view of it.
class Snapshot {
 public:
  /// A pipe or a device is read whole, up to `limit`, which `limit_name` names in the error. A
  /// regular file may be larger, as little of it need be loaded.
  static Result<Snapshot> open(const std::filesystem::path& path, std::size_t limit,
                               std::string_view limit_name);
  static Snapshot owning(std::string bytes);
  static Snapshot viewing(std::string_view bytes);

  Snapshot(Snapshot&& other) noexcept;
  ~Snapshot();

  /// As long as the file. Its first 64 KiB are loaded, and what is not loaded reads as zeros.
  std::string_view bytes() const { return bytes_; }
  bool is_whole() const;
  /// Whether it is of a file with a place in a folder.
  bool is_of_file() const { return file_ != nullptr; }

  /// Reads this part of `bytes()`, unless it has been.
  void load(std::string_view part);
  /// Ends all loading, and tells whether any failed. From then on threads may share the snapshot.
  std::optional<Error> close();

  /// Gives `pieces` to a sink. Those that lie in `bytes()` need not be loaded. It is an error if
  /// the file has changed since it was opened.
  std::optional<Error> copy(std::span<const std::string_view> pieces, const Sink& sink) const;
  /// The same to a file. That may be the snapshot's own, which then does not count as changed.
  std::optional<Error> write(std::span<const std::string_view> pieces,
                             const std::filesystem::path& path, SharedBlob blob) const;

 private:
  class File;
  Snapshot();

  std::string_view bytes_;
  std::unique_ptr<const std::string> owned_;
  std::unique_ptr<File> file_;
};

}  // namespace dimly::detail
