#include "pith/commands/memory_report.h"

#include <algorithm>

namespace pith {

using memory::accountant;
using memory::Use;

MemoryReport::MemoryReport(Engine& engine)
    : total(accountant.total()),
      peak(std::max(total, accountant.peak())),
      startup(engine.startup_memory),
      dataset(accountant.used(Use::kDataset)),
      key_tables(accountant.used(Use::kKeyTables)),
      prefixes(accountant.used(Use::kPrefixes)),
      clients(accountant.used(Use::kClients) + engine.clients.all().size() * sizeof(Client)),
      resident(memory::resident_bytes()),
      allocator(memory::allocator_figures()) {}

double MemoryReport::dataset_percentage() const {
  return 100 * ratio(dataset, std::max(dataset, total - std::min(total, startup)));
}

double ratio(size_t part, size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

int64_t difference(size_t a, size_t b) { return static_cast<int64_t>(a - b); }

}  // namespace pith
