#include "reel/distributed/agreement.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>

#include "reel/core/fail.hpp"
#include "reel/distributed/process_group.hpp"
#include "transport.hpp"

namespace reel::distributed {
namespace {

constexpr std::string_view leaving = "destroy_process_group";

/// What a rank brings to a meeting.
struct Intent {
  std::string call;
  std::vector<Fact> facts;
};

/// Each text ends with a NUL.
std::string encode(std::string_view call, const std::vector<Fact>& facts) {
  std::string bytes = std::string(call) + '\0';
  for (const auto& [name, value] : facts) bytes += name + '\0' + value + '\0';
  return bytes;
}

Intent decode(std::string_view bytes) {
  const auto take = [&] {
    std::string piece(bytes.substr(0, bytes.find('\0')));
    bytes.remove_prefix(std::min(piece.size() + 1, bytes.size()));
    return piece;
  };
  Intent intent{take(), {}};
  while (!bytes.empty()) intent.facts.push_back({take(), take()});
  return intent;
}

/// FNV-1a, which unlike std::hash is the same in every build. It leaves the sign bit clear.
std::int64_t hash_of(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return static_cast<std::int64_t>(hash >> 1U);
}

/// MPI's own wait spins. That is best for a moment, and wastes a core while another rank evaluates or saves.
void wait_patiently(Transfer& transfer) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  while (!transfer.is_done()) {
    if (std::chrono::steady_clock::now() - start > 20ms) std::this_thread::sleep_for(100us);
  }
}

/// The largest hash is also the smallest only if all are equal.
bool is_same_everywhere(std::string_view bytes) {
  std::int64_t own[] = {hash_of(bytes), -hash_of(bytes)};
  std::int64_t largest[] = {0, 0};
  // Borrowed memory, since this also runs at exit, when the allocator's caches may be gone.
  const auto borrow = [](std::int64_t(&pair)[2]) {
    return Array(Ref<Storage>::make(pair, sizeof(pair), Device()), 0, {2}, {1}, int64);
  };
  wait_patiently(*transport()->all_reduce(borrow(largest), borrow(own), ReduceOp::max, Channel::world));
  return largest[0] == -largest[1];
}

std::vector<std::string> gather(const std::string& own) {
  const std::size_t own_size = own.size();
  std::vector<std::size_t> sizes(get_world_size());
  transport()->all_gather(std::as_writable_bytes(std::span(sizes)), std::as_bytes(std::span(&own_size, 1)),
                          Channel::world);
  const std::size_t longest = std::ranges::max(sizes);
  const std::string padded = own + std::string(longest - own_size, '\0');
  std::string all(longest * sizes.size(), '\0');
  transport()->all_gather(std::as_writable_bytes(std::span(all)), std::as_bytes(std::span(padded)),
                          Channel::world);
  std::vector<std::string> pieces(sizes.size());
  for (std::size_t rank = 0; rank < sizes.size(); ++rank)
    pieces[rank] = all.substr(rank * longest, sizes[rank]);
  return pieces;
}

std::string value_of(const Intent& intent, const std::string& name) {
  const auto found = std::ranges::find(intent.facts, name, &Fact::name);
  return found == intent.facts.end() ? "absent" : found->value;
}

std::string describe_difference(const Intent& first, const Intent& other, std::size_t rank) {
  if (first.call != other.call) {
    return text("rank 0 has called {}, and rank {} {}; make the same calls in the same order on every rank",
                first.call, rank, other.call);
  }
  for (const Intent* intent : {&first, &other}) {
    for (const Fact& fact : intent->facts) {
      if (value_of(first, fact.name) == value_of(other, fact.name)) continue;
      return text("{}: {} is {} on rank 0, and {} on rank {}; make it the same on every rank", first.call,
                  fact.name, value_of(first, fact.name), value_of(other, fact.name), rank);
    }
  }
  const auto [of_first, of_other] = std::ranges::mismatch(first.facts, other.facts);
  const auto name = [](auto at, const Intent& in) { return at == in.facts.end() ? "nothing" : at->name; };
  return text("{}: rank 0 has {} where rank {} has {}; keep one order on every rank", first.call,
              name(of_first, first), rank, name(of_other, other));
}

[[noreturn]] void refuse(std::string_view call, const std::vector<std::string>& intents) {
  if (const auto gone = std::ranges::find(intents, encode(leaving, {})); gone != intents.end()) {
    throw RankEndedError(
        text("{}: rank {} has ended, and the others cannot go on without it; see what it has printed", call,
             gone - intents.begin()));
  }
  const auto odd =
      std::ranges::find_if(intents, [&](const std::string& bytes) { return bytes != intents[0]; });
  throw MismatchError(describe_difference(decode(intents[0]), decode(*odd), odd - intents.begin()));
}

}  // namespace

void meet(std::string_view call, const std::vector<Fact>& facts) {
  if (!transport()) return;
  if (transport()->is_broken())
    fail("{}: an earlier call was left half done, so the other ranks cannot be reached; end the program",
         call);
  const std::string own = encode(call, facts);
  if (!is_same_everywhere(own)) refuse(call, gather(own));
}

void meet_to_leave() {
  const std::string own = encode(leaving, {});
  while (!is_same_everywhere(own)) gather(own);  // from which the others learn who has left
}

std::vector<std::string> all_gather_bytes(const std::string& own) {
  meet("all_gather");
  return transport() ? gather(own) : std::vector{own};
}

std::string broadcast_bytes(std::string bytes) {
  meet("broadcast");
  if (!transport()) return bytes;
  UnderWay exchange;
  std::size_t size = bytes.size();
  transport()->broadcast(std::as_writable_bytes(std::span(&size, 1)), 0);
  bytes.resize(size);
  transport()->broadcast(std::as_writable_bytes(std::span(bytes)), 0);
  exchange.end();
  return bytes;
}

}  // namespace reel::distributed
