#pragma once

#include <cstdint>

#include "reel/autograd/ops/functional/pooling.hpp"
#include "reel/nn/module.hpp"

namespace reel::nn {

using reel::AvgPool1dOptions;
using reel::AvgPool2dOptions;
using reel::MaxPool1dOptions;
using reel::MaxPool2dOptions;

/// `max_pool1d` as a layer.
class MaxPool1d : public Module {
 public:
  explicit MaxPool1d(std::int64_t kernel_size, const MaxPool1dOptions& options = {});

  // The constructor's arguments.
  std::int64_t kernel_size() const { return kernel_size_; }
  const MaxPool1dOptions& options() const { return options_; }

  Tensor forward(const Tensor& x) override { return max_pool1d(x, kernel_size_, options_, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t kernel_size_;
  MaxPool1dOptions options_;
};

/// `max_pool2d` as a layer.
class MaxPool2d : public Module {
 public:
  explicit MaxPool2d(Size2d kernel_size, const MaxPool2dOptions& options = {});

  // The constructor's arguments.
  Size2d kernel_size() const { return kernel_size_; }
  const MaxPool2dOptions& options() const { return options_; }

  Tensor forward(const Tensor& x) override { return max_pool2d(x, kernel_size_, options_, call_site()); }
  std::string extra_repr() const override;

 private:
  Size2d kernel_size_;
  MaxPool2dOptions options_;
};

/// `avg_pool1d` as a layer.
class AvgPool1d : public Module {
 public:
  explicit AvgPool1d(std::int64_t kernel_size, const AvgPool1dOptions& options = {});

  // The constructor's arguments.
  std::int64_t kernel_size() const { return kernel_size_; }
  const AvgPool1dOptions& options() const { return options_; }

  Tensor forward(const Tensor& x) override { return avg_pool1d(x, kernel_size_, options_, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t kernel_size_;
  AvgPool1dOptions options_;
};

/// `avg_pool2d` as a layer.
class AvgPool2d : public Module {
 public:
  explicit AvgPool2d(Size2d kernel_size, const AvgPool2dOptions& options = {});

  // The constructor's arguments.
  Size2d kernel_size() const { return kernel_size_; }
  const AvgPool2dOptions& options() const { return options_; }

  Tensor forward(const Tensor& x) override { return avg_pool2d(x, kernel_size_, options_, call_site()); }
  std::string extra_repr() const override;

 private:
  Size2d kernel_size_;
  AvgPool2dOptions options_;
};

/// `adaptive_avg_pool1d` as a layer.
class AdaptiveAvgPool1d : public Module {
 public:
  explicit AdaptiveAvgPool1d(std::int64_t output_size);

  // The constructor's arguments.
  std::int64_t output_size() const { return output_size_; }

  Tensor forward(const Tensor& x) override { return adaptive_avg_pool1d(x, output_size_, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t output_size_;
};

/// `adaptive_avg_pool2d` as a layer.
class AdaptiveAvgPool2d : public Module {
 public:
  explicit AdaptiveAvgPool2d(Size2d output_size);

  // The constructor's arguments.
  Size2d output_size() const { return output_size_; }

  Tensor forward(const Tensor& x) override { return adaptive_avg_pool2d(x, output_size_, call_site()); }
  std::string extra_repr() const override;

 private:
  Size2d output_size_;
};

/// `adaptive_max_pool1d` as a layer.
class AdaptiveMaxPool1d : public Module {
 public:
  explicit AdaptiveMaxPool1d(std::int64_t output_size);

  // The constructor's arguments.
  std::int64_t output_size() const { return output_size_; }

  Tensor forward(const Tensor& x) override { return adaptive_max_pool1d(x, output_size_, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t output_size_;
};

/// `adaptive_max_pool2d` as a layer.
class AdaptiveMaxPool2d : public Module {
 public:
  explicit AdaptiveMaxPool2d(Size2d output_size);

  // The constructor's arguments.
  Size2d output_size() const { return output_size_; }

  Tensor forward(const Tensor& x) override { return adaptive_max_pool2d(x, output_size_, call_site()); }
  std::string extra_repr() const override;

 private:
  Size2d output_size_;
};

}  // namespace reel::nn
