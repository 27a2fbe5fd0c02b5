#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "reel/data/parts.hpp"

// A data set is any object with `size()` and with `get(index)` or `[index]`, as a std::vector has. One that
// can fetch many samples at once may have `get_batch(indices)` too, or instead; it is handed an int64 tensor.

namespace reel::detail {

/// What `std::ref(set)` refers to, or else the set itself.
template <class Set>
using Unwrapped = std::unwrap_reference_t<Set>;

template <class Set>
concept HasGet = requires(Unwrapped<Set>& set, std::int64_t index) { set.get(index); };

template <class Set>
concept HasSize = requires(Unwrapped<Set>& set) {
  { set.size() } -> std::integral;
};

template <class Set>
concept GivesSamples =
    HasSize<Set> && (HasGet<Set> || requires(Unwrapped<Set>& set, std::size_t index) { set[index]; });

template <class Set>
concept GivesBatches =
    HasSize<Set> && requires(Unwrapped<Set>& set, const Tensor& indices) { set.get_batch(indices); };

template <GivesSamples Set>
auto sample_of(Set& held, std::int64_t index) {
  Unwrapped<Set>& set = held;
  if constexpr (HasGet<Set>) {
    return set.get(index);
  } else {
    return set[static_cast<std::size_t>(index)];
  }
}

template <class Set>
using SampleOf = decltype(sample_of(std::declval<Set&>(), 0));

/// Throws Error unless the tensors agree on their first size.
std::int64_t count_samples(const std::vector<Tensor>& tensors);
std::vector<Tensor> select_sample(const std::vector<Tensor>& tensors, std::int64_t index);
std::vector<Tensor> select_samples(const std::vector<Tensor>& tensors, const Tensor& indices);

}  // namespace reel::detail

namespace reel::data {

/// A data set made of a size and a function from an index to its sample.
template <class SampleType = Sample>
class Dataset {
 public:
  Dataset(std::int64_t size, std::function<SampleType(std::int64_t)> get)
      : size_(size), get_(std::move(get)) {}

  /// The number of samples.
  std::int64_t size() const { return size_; }
  /// The sample at that place.
  SampleType get(std::int64_t index) const { return get_(index); }

 private:
  std::int64_t size_;
  std::function<SampleType(std::int64_t)> get_;
};

template <class Getter>
Dataset(std::int64_t, Getter) -> Dataset<std::decay_t<std::invoke_result_t<Getter&, std::int64_t>>>;

/// Sample i is row i of each tensor: `TensorDataset(x, y, lengths)`. The tensors are shared.
template <std::size_t count>
class TensorDataset final {  // the loader would pass over a derived `get`, for `get_batch`
 public:
  template <std::derived_from<Tensor>... Columns>
    requires(sizeof...(Columns) == count && count > 0)
  explicit TensorDataset(const Columns&... tensors)
      : tensors_{tensors...}, size_(detail::count_samples(tensors_)) {}

  std::int64_t size() const { return size_; }
  /// Views of the tensors.
  detail::Several<count> get(std::int64_t index) const {
    return detail::several<count>(detail::select_sample(tensors_, index));
  }
  /// Copies of the rows that the 1-d `indices` name.
  detail::Several<count> get_batch(const Tensor& indices) const {
    return detail::several<count>(detail::select_samples(tensors_, indices));
  }

 private:
  std::vector<Tensor> tensors_;
  std::int64_t size_;
};

template <std::derived_from<Tensor>... Columns>
TensorDataset(const Columns&...) -> TensorDataset<sizeof...(Columns)>;

}  // namespace reel::data
