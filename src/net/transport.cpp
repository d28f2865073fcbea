#include "pith/net/transport.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>

namespace pith {
namespace {

std::optional<size_t> outcome(ssize_t moved) {
  if (moved > 0) return static_cast<size_t>(moved);
  if (moved < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  return std::nullopt;
}

}  // namespace

// The C library's recv() and send() are cancellation points, at two atomic operations a call.
std::optional<size_t> SocketTransport::read(std::span<char> into) {
  return outcome(
      syscall(SYS_recvfrom, socket_.get(), into.data(), into.size(), 0, nullptr, nullptr));
}

std::optional<size_t> SocketTransport::write(std::span<iovec> pieces) {
  // The kernel takes a shorter way for one piece.
  if (pieces.size() == 1) {
    return outcome(syscall(SYS_sendto, socket_.get(), pieces[0].iov_base, pieces[0].iov_len,
                           MSG_NOSIGNAL, nullptr, 0));
  }
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return outcome(sendmsg(socket_.get(), &message, MSG_NOSIGNAL));
}

}  // namespace pith
