#include "pith/types/record.h"

#include <utility>

namespace pith {

using memory::Use;

size_t Record::size_before_payload(bool has_deadline, size_t payload_size) {
  return kHeadSize + (has_deadline ? sizeof(UnixMillis) : 0) +
         (payload_size < kLongPayload ? 1 : 5);
}

// Returns the start of the payload.
char* Record::write_size(size_t size) {
  char* const field = size_field();
  *field = static_cast<char>(std::min<size_t>(size, kLongPayload));
  if (size < kLongPayload) return field + 1;
  store(field + 1, static_cast<uint32_t>(size));
  return field + 5;
}

Ref Record::create(const StoredName& name, Value value, UnixMillis deadline, Use use) {
  const bool has_deadline = deadline != kNoDeadline;
  const size_t size = value.payload.size();
  RefSlot slot(
      memory::allocate(name.stored_size() + size_before_payload(has_deadline, size) + size, use));
  store(name.write(memory::address(slot.get())), uint32_t{0});
  Record record(slot);
  record.set_head(value.encoding, has_deadline);
  if (has_deadline) store(record.head_ + kHeadSize, deadline);
  copy_bytes(record.write_size(size), value.payload);
  return slot.get();
}

void Record::destroy(Ref block, TypeContext& context) {
  RefSlot slot(block);
  Record(slot).destroy_value(context);
  destroy_shell(block, context);
}

void Record::destroy_shell(Ref block, TypeContext& context) {
  context.names.release(StoredName(block));
  memory::free(block, Use::kDataset);
}

void Record::duplicate_value(TypeContext& context) const {
  if (const auto duplicate = traits_of(encoding()).duplicate) duplicate(data(), context);
}

size_t Record::footprint() const {
  const auto owned = traits_of(encoding()).footprint;
  return memory::footprint(slot_->get()) + (owned != nullptr ? owned(data()) : 0);
}

// A new deadline is left uninitialised.
char* Record::reshape(bool with_deadline, size_t offset, size_t removed, size_t added) {
  if (removed == added && with_deadline == has_deadline()) return data();
  const Ref old_block = slot_->get();
  const char* const old_start = memory::address(old_block);
  const std::string_view old = bytes();
  const std::string_view tail = old.substr(offset + removed);
  const auto name_size = static_cast<size_t>(head_ - old_start);
  const size_t size = old.size() - removed + added;
  const size_t lead = name_size + size_before_payload(with_deadline, size);
  const bool stays = old_start + lead == old.data() && with_deadline == has_deadline() &&
                     memory::capacity_for(lead + size) == memory::capacity(old_block);
  if (stays) {
    char* const payload = data();
    if (!tail.empty()) std::memmove(payload + offset + added, tail.data(), tail.size());
    return write_size(size);
  }

  slot_->set(memory::allocate(lead + size, Use::kDataset));
  char* const start = memory::address(slot_->get());
  const size_t kept_deadline = with_deadline && has_deadline() ? sizeof(UnixMillis) : 0;
  copy_bytes(start, {old_start, name_size + kHeadSize + kept_deadline});
  head_ = start + name_size;
  set_head(encoding(), with_deadline);
  char* const payload = write_size(size);
  copy_bytes(copy_bytes(payload, old.substr(0, offset)) + added, tail);
  memory::free(old_block, Use::kDataset);
  return payload;
}

void Record::set_deadline(UnixMillis deadline) {
  reshape(deadline != kNoDeadline, 0, 0, 0);
  if (deadline != kNoDeadline) store(head_ + kHeadSize, deadline);
}

LooseValue::LooseValue(Value value, TypeContext& context)
    : slot_(Record::create(context.names.acquire(""), value, kNoDeadline)), context_(&context) {}

LooseValue::LooseValue(LooseValue&& other) noexcept
    : slot_(std::exchange(other.slot_, RefSlot())),
      owns_value_(other.owns_value_),
      context_(other.context_) {}

LooseValue::~LooseValue() {
  if (slot_.get() == Ref::kNull) return;
  if (owns_value_) record().destroy_value(*context_);
  Record::destroy_shell(slot_.get(), *context_);
}

LooseValue LooseValue::copy_of(Value value, TypeContext& context) {
  LooseValue copy(value, context);
  copy.record().duplicate_value(context);
  return copy;
}

Value LooseValue::release() {
  owns_value_ = false;
  return record().value();
}

}  // namespace pith
