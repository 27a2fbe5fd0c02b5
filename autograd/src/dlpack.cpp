#include "reel/autograd/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"
#include "reel/kernels/cuda.hpp"

namespace reel {
namespace {

constexpr std::uint8_t bool_code = 6;  // kDLBool, which DLPack's headers have since 0.8

constexpr std::pair<DType, std::uint8_t> type_codes[] = {
    {bool_, bool_code},  {uint8, kDLUInt},      {int8, kDLInt},      {int32, kDLInt},    {int64, kDLInt},
    {float16, kDLFloat}, {bfloat16, kDLBfloat}, {float32, kDLFloat}, {float64, kDLFloat}};

DLDataType described(DType dtype) {
  const auto* found = std::ranges::find(type_codes, dtype, &std::pair<DType, std::uint8_t>::first);
  return {found->second, static_cast<std::uint8_t>(8 * element_size(dtype)), 1};
}

/// What keeps an exported tensor's memory, shape and strides alive.
struct Loan {
  Ref<Storage> storage;
  Shape shape;
  Strides strides;
  DLManagedTensor managed = {};
};

std::string name_of(DLDataType type) {
  constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const int bits = type.bits;
  if (type.code < std::size(kinds)) return text("{}{}", kinds[type.code], bits);
  return text("of type code {} with {} bits", static_cast<int>(type.code), bits);
}

DType dtype_from(DLDataType type) {
  if (type.lanes != 1)
    fail("from_dlpack: each element has {} lanes, not 1; make the lanes a last dimension", type.lanes);
  for (const auto& [dtype, code] : type_codes) {
    if (type.code == code && type.bits == 8 * element_size(dtype)) return dtype;
  }
  fail(
      "from_dlpack: the elements are {}, which reel lacks; convert them to bool, uint8, int8, int32, int64, "
      "float16, bfloat16, float32 or float64",
      name_of(type));
}

Device device_from(const DLDevice& device) {
  // As a number, since a newer producer may name a type that this header's enum cannot hold.
  std::int32_t type = 0;
  static_assert(sizeof(type) == sizeof(device.device_type));
  std::memcpy(&type, &device.device_type, sizeof(type));
  if (type == kDLCPU || type == kDLCUDAHost) return Device::cpu();
  if ((type == kDLCUDA || type == kDLCUDAManaged) && device.device_id >= 0)
    return Device::cuda(device.device_id);
  fail(
      "from_dlpack: the memory is on device {} of DLPack's type {}, which is no CPU or CUDA device; copy it "
      "to one",
      device.device_id, type);
}

Shape shape_from(const DLTensor& given) {
  if (given.ndim < 0 || given.ndim > max_rank) {
    fail("from_dlpack: the tensor has {} dimensions, and reel's have 0 to {}; reshape it first", given.ndim,
         max_rank);
  }
  if (given.ndim > 0 && !given.shape)
    fail("from_dlpack: the tensor has {} dimensions, but its shape is null; fill it in", given.ndim);
  Shape shape;
  for (int dim = 0; dim < given.ndim; ++dim) shape.push_back(given.shape[dim]);
  check_shape("from_dlpack", shape);
  return shape;
}

Strides strides_from(const DLTensor& given, const Shape& shape) {
  Strides strides = dense_strides(shape);
  if (!given.strides || shape.numel() == 0) return strides;
  for (int dim = 0; dim < shape.size(); ++dim) {
    if (given.strides[dim] >= 0) {
      strides[dim] = given.strides[dim];
    } else if (shape[dim] > 1) {  // no step is ever taken along a dimension of size 1
      fail(
          "from_dlpack: dimension {} has the negative stride {}, as a reversed view has; export a contiguous "
          "copy",
          dim, given.strides[dim]);
    }
  }
  return strides;
}

void* first_element(const DLTensor& given, const Shape& shape) {
  if (!given.data || shape.numel() == 0) return nullptr;
  return static_cast<std::byte*>(given.data) + given.byte_offset;
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& x) {
  if (!x.defined()) fail("to_dlpack: the tensor is undefined; give it a value first");
  const Device device = x.device();
  // The consumer's stream knows nothing of reel's.
  if (device.is_cuda()) cuda::synchronize(device);

  auto loan = std::make_unique<Loan>(Loan{x.array().storage(), x.shape(), x.strides()});
  DLTensor& out = loan->managed.dl_tensor;
  // Many consumers ignore byte_offset, so a view's offset goes into the address.
  out.data = x.numel() > 0 ? x.array().data() : nullptr;
  out.device = {device.is_cuda() ? kDLCUDA : kDLCPU, device.index()};
  out.ndim = x.dim();
  out.dtype = described(x.dtype());
  out.shape = loan->shape.begin();
  out.strides = loan->strides.begin();
  loan->managed.manager_ctx = loan.get();
  loan->managed.deleter = [](DLManagedTensor* self) { delete static_cast<Loan*>(self->manager_ctx); };
  return &loan.release()->managed;
}

Tensor from_dlpack(DLManagedTensor* managed, Site site) {
  if (!managed) fail("from_dlpack: the pointer is null; give it what the other library's export returned");
  const DLTensor& given = managed->dl_tensor;
  const Shape shape = shape_from(given);
  const auto give_back = [managed](void*) {
    if (managed->deleter) managed->deleter(managed);
  };
  const BlobOptions options{.dtype = dtype_from(given.dtype),
                            .device = device_from(given.device),
                            .strides = strides_from(given, shape),
                            .deleter = give_back};
  try {
    return from_blob(first_element(given, shape), shape, options, site);
  } catch (const Error& error) {
    constexpr std::string_view inner = "from_blob: ";
    const std::string_view message = error.what();
    fail("from_dlpack: {}", message.substr(message.starts_with(inner) ? inner.size() : 0));
  }
}

}  // namespace reel
