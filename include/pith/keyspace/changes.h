#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pith {

/// What happened to a key. These are the events of Redis's keyspace notifications.
enum class Event : uint8_t {
  kDel,
  kExpire,
  kExpired,  // Not a command's doing: the key's deadline passed.
  kPersist,
  kRenameFrom,
  kRenameTo,
  kMoveFrom,
  kMoveTo,
  kCopyTo,
  kFlush,  // These two are about a whole database, and have no key.
  kSwap,

  kSet,
  kSetRange,
  kAppend,
  kIncrBy,
  kIncrByFloat,
  kSetBit,

  kSadd,
  kSrem,
  kSpop,
  kSinterStore,
  kSunionStore,
  kSdiffStore,
};

struct Change {
  Event event;
  size_t database;
  std::string key;
};

/// The changes since the last commit. While nobody listens they are only counted.
class ChangeList {
 public:
  void add(Event event, size_t database, std::string_view key) {
    ++total_;
    if (recording_) record(event, database, key);
  }

  bool recording() const { return recording_; }
  void set_recording(bool recording) { recording_ = recording; }

  std::span<const Change> pending() const { return pending_; }
  void clear() { pending_.clear(); }

  /// How many changes there have ever been.
  uint64_t total() const { return total_; }

 private:
  [[gnu::noinline]] void record(Event event, size_t database, std::string_view key) {
    pending_.push_back({event, database, std::string(key)});
  }

  bool recording_ = false;
  uint64_t total_ = 0;
  std::vector<Change> pending_;
};

}  // namespace pith
