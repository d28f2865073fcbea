#pragma once

#include <chrono>
#include <cstdint>

namespace pith {

/// Milliseconds since the Unix epoch.
using UnixMillis = int64_t;

/// The time of day. Tests supply one that they move themselves.
class Clock {
 public:
  virtual ~Clock() = default;

  /// Microseconds since the Unix epoch.
  virtual int64_t micros() const = 0;

  UnixMillis millis() const { return micros() / 1000; }
};

class SystemClock final : public Clock {
 public:
  int64_t micros() const override {
    const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(since_epoch).count();
  }
};

/// A span of real time that starts now and bounds a slice of work.
class TimeSlice {
 public:
  explicit TimeSlice(std::chrono::nanoseconds length)
      : end_(std::chrono::steady_clock::now() + length) {}

  bool over() const { return std::chrono::steady_clock::now() >= end_; }

 private:
  std::chrono::steady_clock::time_point end_;
};

}  // namespace pith
