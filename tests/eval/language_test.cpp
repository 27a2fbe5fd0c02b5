// What programs mean and print. The expected text is what Python with PyTorch prints.

#include <sstream>

#include "reel/autograd/modes.hpp"
#include "reel/eval/session.hpp"
#include "shown.hpp"
#include "support/errors.hpp"

namespace reel::eval {
namespace {

std::string times(int count, const std::string& piece) {
  std::string whole;
  for (int i = 0; i < count; ++i) whole += piece;
  return whole;
}

TEST_CASE("the functions for models take PyTorch's keywords") {
  const std::string x = "x = torch.tensor([[[-2., 4., 1., 3.]]]); ";
  CHECK_EQ(shown(x + "F.leaky_relu(x, 0.5, inplace=True); x"), "tensor([[[-1.,  4.,  1.,  3.]]])");
  CHECK_EQ(shown(x + "F.max_pool1d(x, 2, return_indices=True)[1]"), "tensor([[[1, 3]]])");
  CHECK_EQ(shown(x + "F.adaptive_avg_pool2d(x, (None, 2))"), "tensor([[[1., 2.]]])");
  CHECK_EQ(shown(x + "F.interpolate(x, scale_factor=[0.5], mode='nearest-exact')"), "tensor([[[4., 3.]]])");
  CHECK_EQ(shown(x + "F.pad(x, (1, 0), 'circular')"), "tensor([[[ 3., -2.,  4.,  1.,  3.]]])");
  CHECK_EQ(shown(x + "F.l1_loss(x, x * 0, reduction='sum')"), "tensor(10.)");
  CHECK_REFUSED(shown(x + "F.gelu(x, approximate='erf')"),
                "gelu: approximate is one of 'none', 'tanh', not 'erf'");
  CHECK_REFUSED(shown(x + "F.avg_pool1d(x, (2, 2))"), "avg_pool1d", "one int");
}

TEST_CASE("autocast has PyTorch's spellings and defaults") {
  const auto product_in = [](const std::string& context) {
    return shown("x = torch.ones(2, 2)\nwith " + context + ": y = x @ x\nprint(y.dtype, (x @ x).dtype)");
  };
  for (const char* context :
       {"torch.autocast('cpu')", "torch.amp.autocast(device_type='cpu', cache_enabled=False)",
        "torch.cpu.amp.autocast()"}) {
    CHECK_EQ(product_in(context), "torch.bfloat16 torch.float32");
  }
  for (const char* context :
       {"torch.autocast('cpu', torch.half)", "torch.cpu.amp.autocast(dtype=torch.float16)",
        "autocast('cpu', torch.half), autocast('cpu', enabled=False), autocast('cpu')"}) {
    CHECK_EQ(product_in(context), "torch.float16 torch.float32");
  }
  CHECK_EQ(product_in("autocast('cpu'), torch.cpu.amp.autocast(False)"), "torch.float32 torch.float32");
  CHECK_EQ(product_in("torch.cuda.amp.autocast()"),
           Device::best().is_cuda() ? "torch.float16 torch.float32" : "torch.float32 torch.float32");
  const std::string state = "print(torch.is_autocast_enabled('cpu'), torch.get_autocast_dtype('cpu'))";
  CHECK_EQ(shown("with autocast('cpu', torch.half): " + state), "True torch.float16");
  CHECK_EQ(shown("with autocast('cpu'): print(ones(1).half().index_put([tensor([0])], ones(1)).dtype)"),
           "torch.float32");
  CHECK_REFUSED(product_in("autocast('tpu')"), "device_type", "'cpu', 'cuda'");
  CHECK_REFUSED(product_in("autocast('cpu', torch.int32)"), "int32", "bfloat16");
  CHECK_REFUSED(shown("with autocast('cpu'): F.binary_cross_entropy(ones(1), ones(1))"), "with_logits");
  CHECK_EQ(shown(state), "False torch.bfloat16");
}

TEST_CASE("numbers behave as in Python") {
  CHECK_EQ(shown("7 // -2, -7 % 3, 7 / 2, 2 ** -1, -2 ** 2, 2 ** 3 ** 2, 7.5 // 2, -7.5 % 2"),
           "(-4, 2, 3.5, 0.5, -4, 512, 3.0, 0.5)");
  CHECK_EQ(shown("1e16, 1e15, 1e-5, 0.1 + 0.2, -0.0, 1e999, 1e-999, float('nan'), 0x10, 1_000"),
           "(1e+16, 1000000000000000.0, 1e-05, 0.30000000000000004, -0.0, inf, 0.0, nan, 16, 1000)");
  CHECK_EQ(shown("True + True, True & False, ~5, 1 << 62, -9223372036854775808 % -1"),
           "(2, False, -6, 4611686018427387904, 0)");
  CHECK_EQ(shown("round(2.5), round(2.675, 2), int(-2.7), abs(-3), max(1, 2.5), sum([1, 2])"),
           "(2, 2.67, -2, 3, 2.5, 3)");
  CHECK_EQ(shown("2 ** 53 + 1 == 2.0 ** 53, 2 ** 53 == 2.0 ** 53"), "(False, True)");
  for (const char* overflow : {"2 ** 63", "9223372036854775807 + 1", "1 << 63", "10.0 ** 400",
                               "9223372036854775808", "-9223372036854775808 // -1"}) {
    CHECK_REFUSED(shown(overflow), "overflows");
  }
  CHECK_REFUSED(shown("1 % 0"), "division by zero");
}

TEST_CASE("logic, lists and strings") {
  CHECK_EQ(shown("1 < 2 < 3, 3 > 2 > 2, 0 or 'a', 0 and unknown, not [], None is not None, 2 in [1, 2]"),
           "(True, False, 'a', 0, True, False, True)");
  CHECK_EQ(shown("a, (b, c) = 1, [2, 3]; a, b = b, a; a if a > b else c"), "2");
  CHECK_EQ(shown("a = [0] * 2 + [1]; b = a; b[-3] = 5; a[::-1], a[5:], (1,), [*a, 2], len(a)"),
           "([1, 0, 5], [], (1,), [5, 0, 1, 2], 3)");
  CHECK_EQ(
      shown(
          R"x(n = 1234; print(f"{n:,} {n / 1e4:.1%} {{{tensor(2.5):6.2f}}} {'a'!r} {n=}", 'b\t', sep='|'))x"),
      "1,234 12.3% {  2.50} 'a' n=1234|b\t");
  CHECK_EQ(shown("f'{3.0:.3} {2.0:4} {0.25:5} {7:03d}'"), "'3.0  2.0  0.25 007'");
  CHECK_REFUSED(shown("x = 1\nassert x > 1, f'x is {x}'"), "line 2: assertion failed: x is 1");
}

TEST_CASE("values print as in PyTorch") {
  CHECK_EQ(shown("x = torch.ones(2, 3); x.shape, x.size()[1:], x.dtype, x.device, x.stride(), x.grad"),
           "(torch.Size([2, 3]), torch.Size([3]), torch.float32, device(type='cpu'), (3, 1), None)");
  CHECK_EQ(shown("torch.tensor([[1, 5], [7, 2]]).max(1)"),
           "torch.return_types.max(\nvalues=tensor([5, 7]),\nindices=tensor([1, 0]))");
  CHECK_EQ(shown("print(torch.device('cuda:1'), torch.eye(2).bool().tolist(), torch.iinfo(torch.int8).max)"),
           "cuda:1 [[True, False], [False, True]] 127");
}

TEST_CASE("calls take PyTorch's spellings") {
  const auto on_x = [](const std::string& line) { return shown("x = arange(6.0).view(2, 3)\n" + line); };
  CHECK_EQ(on_x("torch.sum(input=x, axis=1, keepdims=True).shape"), "torch.Size([2, 1])");
  CHECK_EQ(on_x("x.view(3, 2).shape == x.view([3, 2]).shape == reshape(x, *(3, 2)).shape == (3, 2)"), "True");
  CHECK_EQ(on_x("x.var(True), x[0].var(0, False) * 3, x.var(1, correction=2)"),
           "(tensor(3.5000), tensor(2.), tensor([2., 2.]))");
  CHECK_EQ(on_x("x.all(dim=None, keepdim=True).shape, x.all(dim=[]).shape, x.sum(dim=[]).shape"),
           "(torch.Size([1, 1]), torch.Size([2, 3]), torch.Size([]))");
  CHECK_EQ(on_x("v, i = x.min(dim=1); v, x.sort().indices[0], x[0].where(x[0] > 0, 9)"),
           "(tensor([0., 3.]), tensor([0, 1, 2]), tensor([9., 1., 2.]))");
  CHECK_EQ(on_x("mean = mean(x); mean(x) == mean"), "tensor(True)");
  CHECK_EQ(on_x("x[x > 3] += 10; x[0, [0, 1]] = -1; x //= 2; x.long().tolist()"), "[[-1, -1, 1], [1, 7, 7]]");
  CHECK_EQ(
      shown(
          "torch.LongTensor([1.5]), torch.FloatTensor(2, 3).shape, zeros(1, dtype=float).dtype, torch.float"),
      "(tensor([1]), torch.Size([2, 3]), torch.float64, torch.float32)");
  CHECK_EQ(
      shown("manual_seed(3); a = randn(4); g = Generator().manual_seed(3); equal(a, randn(4, generator=g))"),
      "True");
  CHECK_REFUSED(on_x("x.sum(0, 1)"), "line 2: sum", "'keepdim' must be bool");
  CHECK_REFUSED(on_x("x.sum(0, dim=0)"), "'dim' twice");
  CHECK_REFUSED(on_x("x.max(dims=0)"), "no signature fits", "no keyword 'dims'");
  CHECK_REFUSED(shown("tensor([[1, 2], [3]])"), "equally long");
}

TEST_CASE("a with block ends where its indentation does, or at an error") {
  CHECK_EQ(shown("w = ones(2, requires_grad=True)\n(w * w).sum().backward()\nwith torch.no_grad():\n"
                 "  w -= w.grad\n\n  y = w * 2\nw.data *= 3; w.grad = None\nw, y.requires_grad, (w * "
                 "2).grad_fn.name()"),
           "(tensor([-3., -3.], requires_grad=True), False, 'MulBackward')");
  CHECK_REFUSED(shown("with no_grad(), enable_grad():\n  1 / 0"), "line 2");
  CHECK(is_grad_enabled());
}

TEST_CASE("text is read however it was saved") {
  CHECK_EQ(shown("\xEF\xBB\xBFimport torch\r\nwith no_grad():\r\n\tx = [1,  # one\r\n 2] + \\\r\n[3]\r\nx"),
           "[1, 2, 3]");
  CHECK_EQ(shown("    θ = 1\r    θ + 1;"), "2");
  CHECK_REFUSED(shown("\xFF\xFE"), "UTF-16");
}

TEST_CASE("checked_to is a function and a method") {
  CHECK_EQ(shown("tensor([65519.]).checked_to(torch.float16).item()"), "65504.0");
  CHECK_REFUSED(shown("torch.checked_to(tensor([1, 256]), dtype=torch.uint8)"), "1 of 2", "from 1 to 256");
}

TEST_CASE("bad syntax is refused with its place, and other Python by its name") {
  CHECK_REFUSED(shown("x = 1\nθ = (1 +)"), "line 2, column 9", "expected a value");
  CHECK_REFUSED(shown("f([1, 2"), "column 3", "never closed");
  CHECK_REFUSED(shown("x = 1\n  y = 2"), "line 2", "indented");
  CHECK_REFUSED(shown("print(“a”)"), "column 7", "“");
  CHECK_REFUSED(shown("1 = 2"), "assigned");
  CHECK_REFUSED(shown("for i in x: pass"), "'for'", "not supported");
  CHECK_REFUSED(shown("[i for i in x]"), "comprehension");
  CHECK_REFUSED(shown("f = lambda x: x"), "'lambda'");
  CHECK_REFUSED(shown("if x: y"), "'if' statement");
  CHECK_REFUSED(shown("{1: 2}"), "dict");
}

TEST_CASE("nothing nests or grows without a bound") {
  CHECK_EQ(shown(times(190, "(") + "1" + times(190, " + 1") + times(190, ")")), "191");
  CHECK_EQ(shown(times(190, "[") + times(190, "]")).size(), 380);
  const int many = 5000;
  for (const std::string& deep :
       {times(many, "[") + times(many, "]"), times(many, "-") + "1", times(many, "not ") + "1",
        "1" + times(many, "+1"), "1" + times(many, "**1"), "x" + times(many, ".T"),
        times(many, "1 if 1 else ") + "1", times(many, "with x: ") + "1",
        "a = []" + times(many, "; a = [a]")}) {
    CHECK_REFUSED(shown(deep), "200 levels");
  }
  for (const char* huge : {"[0] * 10**12", "'ab' * 10**12", "zeros(10**12, 0).tolist()",
                           "list(ones(1).expand(10**12))", "ones(1).expand(10**12).split(1)"}) {
    CHECK_REFUSED(shown(huge), "at most");
  }
  CHECK_REFUSED(shown("a = [1]" + times(100, "; a = [a, a]")), "at most");
  CHECK_REFUSED(shown("a = [1]; a[0] = a"), "not supported");
  CHECK_REFUSED(shown(std::string(max_program_bytes + 1, ' ')), "longer than");
  CHECK_EQ(shown("[] * 10**18"), "[]");
}

}  // namespace
}  // namespace reel::eval
