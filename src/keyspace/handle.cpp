#include "pith/keyspace/handle.h"

namespace pith {

void EditHandle::set_deadline(UnixMillis deadline) {
  Record existing = record();
  const UnixMillis before = existing.deadline();
  existing.set_deadline(deadline);
  database_->deadline_changed(key_, existing.slot(), before, deadline);
}

LooseValue EditHandle::extract() {
  LooseValue value = database_->extract(key_, slot());
  remember({});
  return value;
}

}  // namespace pith
