#include "pith/net/transport.h"

#include <sys/socket.h>

#include <cerrno>

namespace pith {
namespace {

std::optional<size_t> outcome(ssize_t moved) {
  if (moved > 0) return static_cast<size_t>(moved);
  if (moved < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  return std::nullopt;
}

}  // namespace

std::optional<size_t> SocketTransport::read(std::span<char> into) {
  return outcome(recv(socket_.get(), into.data(), into.size(), 0));
}

std::optional<size_t> SocketTransport::write(std::span<iovec> pieces) {
  // The kernel takes a shorter way for one piece.
  if (pieces.size() == 1) {
    return outcome(send(socket_.get(), pieces[0].iov_base, pieces[0].iov_len, MSG_NOSIGNAL));
  }
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return outcome(sendmsg(socket_.get(), &message, MSG_NOSIGNAL));
}

}  // namespace pith
