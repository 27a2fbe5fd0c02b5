// Every call that reel makes to MPI.

#include "reel/core/fail.hpp"
#include "reel/distributed/process_group.hpp"
#include "transport.hpp"

#ifdef REEL_MPI_LIBRARY

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "mpi/library.hpp"

namespace reel::distributed {
namespace {

/// MPI counts in an int.
constexpr std::int64_t most_in_a_call = std::int64_t{1} << 27U;

/// MPI starts once in a process, and so it breaks for good.
bool is_out_of_step = false;

void check(int status) {
  if (status == MPI_SUCCESS) return;
  is_out_of_step = true;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  REEL_MPI(MPI_Error_string)(status, reason.data(), &length);
  fail("MPI has failed: {}; another rank may have died, or the network may be down", reason.data());
}

bool ask(int (*question)(int*)) {
  int answer = 0;
  check(question(&answer));
  return answer != 0;
}

MPI_Datatype type_of(DType dtype) {
  if (dtype == int32) return MPI_INT32_T;
  if (dtype == int64) return MPI_INT64_T;
  return dtype == float32 ? MPI_FLOAT : MPI_DOUBLE;
}

MPI_Op op_of(ReduceOp op) {
  if (op == ReduceOp::min) return MPI_MIN;
  if (op == ReduceOp::max) return MPI_MAX;
  return op == ReduceOp::product ? MPI_PROD : MPI_SUM;
}

std::vector<Array>& given_up() {
  static auto& arrays = *new std::vector<Array>;
  return arrays;
}

class Reduction final : public Transfer {
 public:
  /// Not in place, for which Open MPI has only its tree, where one rank sends the whole many times.
  Reduction(Array out, Array in, ReduceOp op, MPI_Comm ranks) : out_(std::move(out)), in_(std::move(in)) {
    for (std::int64_t first = 0; first < in_.numel(); first += most_in_a_call) {
      const std::int64_t skipped = first * element_size(in_.dtype());
      const auto count = static_cast<int>(std::min(most_in_a_call, in_.numel() - first));
      check(REEL_MPI(MPI_Iallreduce)(in_.data<std::byte>() + skipped, out_.data<std::byte>() + skipped, count,
                                     type_of(in_.dtype()), op_of(op), ranks, &requests_.emplace_back()));
    }
  }

  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  /// A collective cannot be cancelled, so the memory of one that was given up is never freed.
  ~Reduction() override {
    if (requests_.empty()) return;
    given_up().insert(given_up().end(), {out_, in_});
  }

  bool is_done() override {
    int done = 1;
    if (!requests_.empty())
      check(REEL_MPI(MPI_Testall)(count(), requests_.data(), &done, MPI_STATUSES_IGNORE));
    if (done != 0) requests_.clear();
    return done != 0;
  }

  void wait() override {
    check(REEL_MPI(MPI_Waitall)(count(), requests_.data(), MPI_STATUSES_IGNORE));
    requests_.clear();
  }

 private:
  int count() const { return static_cast<int>(requests_.size()); }

  Array out_;
  Array in_;
  std::vector<MPI_Request> requests_;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport() : has_started_mpi_(!ask(REEL_MPI(MPI_Initialized))) {
    int threading = 0;
    if (has_started_mpi_)
      check(REEL_MPI(MPI_Init_thread)(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading));
    // Copies, so that reel's messages never meet the program's own.
    auto& [world, buckets, host] = channels_;
    check(REEL_MPI(MPI_Comm_dup)(MPI_COMM_WORLD, &world));
    check(REEL_MPI(MPI_Comm_set_errhandler)(world, MPI_ERRORS_RETURN));
    check(REEL_MPI(MPI_Comm_dup)(world, &buckets));
    check(REEL_MPI(MPI_Comm_split_type)(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  }

  Place place(Channel channel) const override {
    Place place;
    check(REEL_MPI(MPI_Comm_rank)(ranks_of(channel), &place.rank));
    check(REEL_MPI(MPI_Comm_size)(ranks_of(channel), &place.size));
    return place;
  }

  std::unique_ptr<Transfer> all_reduce(const Array& out, const Array& in, ReduceOp op,
                                       Channel channel) override {
    return std::make_unique<Reduction>(out, in, op, ranks_of(channel));
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    for (std::int64_t first = 0; first < std::ssize(bytes); first += most_in_a_call) {
      const auto count = static_cast<int>(std::min<std::int64_t>(most_in_a_call, std::ssize(bytes) - first));
      check(REEL_MPI(MPI_Bcast)(bytes.data() + first, count, MPI_BYTE, root, ranks_of(Channel::world)));
    }
  }

  void all_gather(std::span<std::byte> out, std::span<const std::byte> in, Channel channel) override {
    if (!std::in_range<int>(in.size()))
      fail("{} bytes are too many for the ranks to exchange at once; use smaller batches", in.size());
    const auto count = static_cast<int>(in.size());
    check(
        REEL_MPI(MPI_Allgather)(in.data(), count, MPI_BYTE, out.data(), count, MPI_BYTE, ranks_of(channel)));
  }

  bool is_broken() const override { return is_out_of_step || ask(REEL_MPI(MPI_Finalized)); }
  void mark_broken() override { is_out_of_step = true; }

  void close() override {
    for (MPI_Comm& ranks : channels_) check(REEL_MPI(MPI_Comm_free)(&ranks));
    if (has_started_mpi_) check(REEL_MPI(MPI_Finalize)());
  }

 private:
  MPI_Comm ranks_of(Channel channel) const { return channels_[static_cast<std::size_t>(channel)]; }

  bool has_started_mpi_;
  std::array<MPI_Comm, 3> channels_{};
};

}  // namespace

bool is_available() { return true; }

std::unique_ptr<Transport> start_mpi() {
  if (is_out_of_step || ask(REEL_MPI(MPI_Finalized)))
    fail(
        "init_process_group: MPI has ended in this process, and cannot start again; keep one group to the "
        "end");
  return std::make_unique<MpiTransport>();
}

}  // namespace reel::distributed

#else

namespace reel::distributed {

bool is_available() { return false; }

std::unique_ptr<Transport> start_mpi() {
  fail(
      "init_process_group: this reel was built without MPI, so the processes cannot work together; run one, "
      "without mpirun, or install libopenmpi-dev and build again");
}

}  // namespace reel::distributed

#endif
