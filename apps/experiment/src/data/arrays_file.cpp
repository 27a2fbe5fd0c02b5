#include "data/arrays_file.hpp"

#include "config/wording.hpp"
#include "data/faults.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/files.hpp"

namespace reel::experiment {
namespace {

class ArraysFile {
 public:
  ArraysFile(const std::filesystem::path& file, bool needs_targets)
      : arrays_(data::load(file)), needs_targets_(needs_targets) {
    dataset_.source = file.string();
  }

  Dataset read() {
    dataset_.train = read_split("");
    if (has("x_test") || has("y_test") || has("lengths_test")) {
      dataset_.test = read_split("_test");
      check_alike("x", dataset_.train.input, dataset_.test->input);
      if (needs_targets_) check_alike("y", dataset_.train.target, dataset_.test->target);
    }
    for (const auto& [name, array] : arrays_) {
      const std::string stem = name.ends_with("_test") ? name.substr(0, name.size() - 5) : name;
      if (stem == "x" || stem == "y" || stem == "lengths") continue;
      dataset_.warnings.push_back(
          text("the array '{}' of '{}' is not used; the names are x, y, lengths, x_test, y_test and "
               "lengths_test",
               name, dataset_.source));
    }
    return dataset_;
  }

 private:
  bool has(const std::string& name) const { return arrays_.contains(name); }

  Tensor array(const std::string& name) const {
    if (!has(name)) {
      std::vector<std::string> names;
      for (const auto& [other, values] : arrays_) names.push_back(other);
      fail("'{}' has no array '{}', only [{}]; save it under that name", dataset_.source, name,
           join(names, ", "));
    }
    const Tensor& values = arrays_.at(name);
    if (values.dim() == 0 || values.numel() == 0) {
      fail("{} in '{}' has the shape {}; it must be [samples, ...], and not empty", name, dataset_.source,
           values.shape());
    }
    if (values.dtype() == bool_) return values.to(uint8);
    return values.is_floating_point() ? values.to(float32) : values;
  }

  Tensor array_for_each(const std::string& name, const Tensor& inputs) const {
    Tensor values = array(name);
    if (values.size(0) != inputs.size(0)) {
      fail("{} in '{}' is {}, for inputs of {}; the first size of both is the number of samples", name,
           dataset_.source, values.shape(), inputs.shape());
    }
    return values;
  }

  Tensor read_lengths(const std::string& name, const Tensor& inputs) const {
    const Tensor lengths = array_for_each(name, inputs);
    if (lengths.dim() != 1) {
      fail("{} in '{}' is {}; give one length for each sample", name, dataset_.source, lengths.shape());
    }
    Tensor whole = lengths.to(int64);
    const Tensor is_wrong = logical_or(whole != lengths, logical_or(whole<1, whole> inputs.size(1)));
    if (const auto fault = first_where(is_wrong, lengths, name, dataset_)) {
      fail("the length {} is not from 1 to {}, the steps of inputs of {}", *fault, inputs.size(1),
           inputs.shape());
    }
    return whole;
  }

  Samples read_split(const std::string& suffix) const {
    Samples samples{.input = array("x" + suffix)};
    if (samples.input.dim() == 1) samples.input = samples.input.unsqueeze(1);
    if (needs_targets_) samples.target = array_for_each("y" + suffix, samples.input);
    if (has("lengths") || has("lengths_test"))
      samples.lengths = read_lengths("lengths" + suffix, samples.input);
    return samples;
  }

  void check_alike(const char* name, const Tensor& train, const Tensor& test) const {
    if (train.shape().slice(1, train.dim()) == test.shape().slice(1, test.dim())) return;
    fail("{0}_test in '{1}' is {2}, but {0} is {3}; give their samples one shape, padding sequences alike",
         name, dataset_.source, test.shape(), train.shape());
  }

  StateDict arrays_;
  bool needs_targets_;
  Dataset dataset_;
};

}  // namespace

Dataset read_arrays_file(const std::filesystem::path& file, bool needs_targets) {
  return ArraysFile(file, needs_targets).read();
}

}  // namespace reel::experiment
