#include "pith/keyspace/handle.h"

namespace pith {

void Handle::refresh() const { remember(database_->find(key_)); }

void EditHandle::store(Value value, UnixMillis deadline) {
  if (!*this) return remember(database_->insert(key_, value, deadline));
  Record existing = record();
  const UnixMillis before = existing.deadline();
  existing.destroy_value(state().types);
  existing.assign(value, deadline);
  if (before != deadline) database_->deadline_changed(key_, slot(), before, deadline);
}

void EditHandle::set_deadline(UnixMillis deadline) {
  const UnixMillis before = record().deadline();
  record().set_deadline(deadline);
  database_->deadline_changed(key_, slot(), before, deadline);
}

void EditHandle::erase() {
  database_->erase(key_, slot());
  remember(nullptr);
}

LooseValue EditHandle::extract() {
  LooseValue value = database_->extract(key_, slot());
  remember(nullptr);
  return value;
}

}  // namespace pith
