#pragma once

#include <cstddef>

#include "pith/dispatch/engine.h"
#include "pith/memory/system.h"

namespace pith {

/// The memory figures at one moment, for INFO and MEMORY STATS. docs/memory.md explains them.
struct MemoryReport {
  explicit MemoryReport(Engine& engine);

  size_t overhead() const { return total - dataset; }

  /// The dataset's share of what the server has taken since it started.
  double dataset_percentage() const;

  size_t total;
  size_t peak;
  size_t startup;
  size_t dataset;
  size_t key_tables;
  size_t prefixes;
  size_t clients;
  size_t resident;
  memory::AllocatorFigures allocator;
};

/// `part / whole`, or zero if the whole is.
double ratio(size_t part, size_t whole);

/// `a - b`, which may be negative.
int64_t difference(size_t a, size_t b);

}  // namespace pith
