#include <algorithm>
#include <stdexcept>

#include "workloads/workload.h"

namespace pith::testing {
namespace {

std::string sorted(const Reply& reply) {
  Words texts = reply.texts();
  std::sort(texts.begin(), texts.end());
  return encode(texts);
}

std::string contents(const Caller& call, const std::string& key, const std::string& type) {
  if (type == "string") return call({"GET", key}).text;
  if (type == "set") return sorted(call({"SMEMBERS", key}));
  if (type == "none") return "";
  for (const Workload& workload : all_workloads()) {
    if (workload.type == type) return workload.contents(call, key);
  }
  throw std::invalid_argument("no way to read a " + type);
}

}  // namespace

std::string describe_key(const Caller& call, const std::string& key, bool with_encoding) {
  const std::string type = call({"TYPE", key}).text;
  const std::string encoding =
      with_encoding && type != "list" ? call({"OBJECT", "ENCODING", key}).text : "";
  return type + " " + encoding + " " + contents(call, key, type);
}

}  // namespace pith::testing
