// The rules for shapes and values, on programs as a PyTorch user writes them.

#include "checking.hpp"

namespace reel::eval::test {

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a program has a literal for each line

TEST_CASE("a reduction that is broadcast along another axis is found") {
  check_findings("x = torch.rand(4, 4) + 1; cube = torch.rand(3, 3, 3)",
                 {
                     "x - x.mean(1)  # reduced-axis-broadcast",
                     "x / x.sum(dim=-1)  # reduced-axis-broadcast",
                     "m = x.max(1).values\nx - m  # reduced-axis-broadcast",
                     "s = (x.var(1) + 1e-5).sqrt()\nx / s  # reduced-axis-broadcast",
                     "x /= x.norm(dim=1)  # reduced-axis-broadcast",
                     "x - x.logsumexp(1)  # reduced-axis-broadcast",
                     "torch.where(x > x.mean(1), x, 0)  # reduced-axis-broadcast",
                     "x.sum(1).expand_as(x)  # reduced-axis-broadcast",
                     "cube - cube.mean((1, 2))  # reduced-axis-broadcast",
                     "cube - cube.mean(1)  # reduced-axis-broadcast",
                     "x.exp() / x.exp().sum(1)  # reduced-axis-broadcast",
                     "(x - x.mean(1)) / x.std(1)  # reduced-axis-broadcast",
                     "m = x.mean(1)\nright = x - m[:, None]\nwrong = x - m  # reduced-axis-broadcast",
                     "(x - x.mean(1, keepdim=True)) / x.std(1)  # reduced-axis-broadcast",
                     "x - x.amax(1).detach()  # reduced-axis-broadcast",
                     "x - x.mean(1, keepdim=True).squeeze()  # reduced-axis-broadcast",
                     "s = x @ x.T\ns / s.sum(1)  # reduced-axis-broadcast",
                     "x @ x.T / x.norm(dim=1)[:, None] - (x @ x.T).mean(1)  # reduced-axis-broadcast",
                     "mask = torch.ones(4, 6)\n(torch.rand(4, 6, 4) * mask[..., None]).sum(1) / mask.sum(1)  "
                     "# reduced-axis-broadcast",
                 });
}

TEST_CASE("a reduction that lines up is not") {
  check_findings("x = torch.rand(4, 4) + 1; cube = torch.rand(3, 3, 3)",
                 {
                     "x - x.mean(1, keepdim=True)",
                     "x - x.mean(0)",
                     "x - x.mean()",
                     "x - x.mean(1)[:, None]",
                     "x - x.mean(1).unsqueeze(1)",
                     "x - x.mean(1).view(-1, 1)",
                     "(x.T / x.sum(1)).T",
                     "cube - cube.mean((0, 1))",
                     "x.sum(1) - x.mean(1)",
                     "x @ x.sum(1)",
                     "d = x.sum(1).rsqrt()\nx * d[:, None] * d",
                     "s = (x * x).sum(1)\ns.view(-1, 1) - 2 * x @ x.T + s",
                     "x - x.mean(1)[None, :]",
                     "z = torch.rand(4, 4)\n(x ** 2).sum(1, keepdim=True) - 2 * x @ z.T + (z ** 2).sum(1)",
                     "z = torch.rand(4, 4)\nx @ z.T / x.norm(dim=1)[:, None] / z.norm(dim=1)",
                     "(x.T.contiguous() - x.mean(1)).T",
                     "x - x.t().contiguous().mean(1)",
                     "torch.eye(4) * x.sum(1) - x",
                 });
}

TEST_CASE("a column that is compared with a vector is found") {
  check_findings("pred = nn.Linear(3, 1)(torch.randn(5, 3)); y = torch.rand(5)",
                 {
                     "F.mse_loss(pred, y)  # loss-broadcast",
                     "nn.L1Loss()(pred, y)  # loss-broadcast",
                     "F.smooth_l1_loss(pred.squeeze(), y[:, None])  # loss-broadcast",
                     "((pred - y) ** 2).mean()  # loss-broadcast",
                     "d = y - pred  # loss-broadcast\n(d * d).sum() / 5",
                     "(pred - y).abs().mean()  # loss-broadcast",
                     "p = pred.sigmoid()\n-(y * p.log() + (1 - y) * (1 - p).log()).mean()  # loss-broadcast",
                     "((pred > 0) == (y > 0.5)).float().mean()  # loss-broadcast",
                     "(pred - y).square().mean().sqrt()  # loss-broadcast",
                     "((pred - y) ** 2).sum(1).mean()  # loss-broadcast",
                     "((pred - y) ** 2).flatten().mean()  # loss-broadcast",
                     "F.relu(1 - y * pred).mean()  # loss-broadcast",
                     "-(pred * y).mean()  # loss-broadcast",
                     "((torch.rand(2, 1, 5, 5) - torch.rand(2, 5, 5)) ** 2).mean()  # loss-broadcast",
                 });
}

TEST_CASE("matching shapes, and tables of all pairs, are not") {
  check_findings("pred = nn.Linear(3, 1)(torch.randn(5, 3)); y = torch.rand(5)",
                 {
                     "F.mse_loss(pred.squeeze(1), y)",
                     "F.mse_loss(pred, y.view(-1, 1))",
                     "((pred - y[:, None]) ** 2).mean()",
                     "(y[:, None] - y).abs().mean()",
                     "(pred - y).abs().min(1)",
                     "(pred * y).sum().backward()",
                     "(pred - y).sum().backward()",
                     "F.mse_loss(pred[:1], y[:1])",
                 });
}

TEST_CASE("a cast that loses values is found") {
  check_findings(
      "x = torch.tensor([300., -1., 70000.])",
      {
          "x.half()  # lossy-cast",
          "x.to(torch.uint8)  # lossy-cast",
          "x.long().byte()  # lossy-cast",
          "torch.zeros(3, dtype=torch.int8).copy_(x)  # lossy-cast",
          "torch.rand(100).to(torch.uint8)  # lossy-cast",
          "torch.full((9,), 1e-9).half()  # lossy-cast",
          "torch.tensor([2 ** 40]).int()  # lossy-cast",
          "torch.tensor([float('nan')]).long()  # lossy-cast",
          "h = torch.zeros(3).half()\nh[:] = x  # lossy-cast",
          "torch.tensor([1e300], dtype=torch.float64).float()  # lossy-cast",
          "x.type_as(torch.ones(1).half())  # lossy-cast",
          "torch.tensor([70000.], dtype=torch.float16)  # lossy-cast",
          "torch.LongTensor([0.3, 0.6, 0.2])  # lossy-cast",
          "h = torch.zeros(4).half()\nh[0] = x[2]  # lossy-cast",
          "w = torch.ones(1).half().requires_grad_()\n(w.float() * 1e6).sum().backward()  # lossy-cast",
      });
}

TEST_CASE("a cast that only rounds is not") {
  check_findings("x = torch.tensor([300., -1., 70000.])", {
                                                              "x.bfloat16()",
                                                              "x.long()",
                                                              "x.bool()",
                                                              "x.clamp(0, 255).byte()",
                                                              "(torch.rand(100) * 255).byte()",
                                                              "torch.eye(20).long()",
                                                              "torch.tensor([0, -float('inf')]).half()",
                                                              "torch.zeros(9).half()",
                                                              "torch.tensor(0.7).long()",
                                                              "torch.randn(1000).half()",
                                                          });
}

TEST_CASE("arithmetic that wraps in 8 bits is found, and no other") {
  check_findings(
      "a = torch.tensor([0, 200], dtype=torch.uint8); b = torch.tensor([-128, 100], dtype=torch.int8)",
      {
          "a - 1  # integer-wrap",
          "(a + a) / 2  # integer-wrap",
          "a *= 2  # integer-wrap",
          "a += a  # integer-wrap",
          "-a  # integer-wrap",
          "a ** 2  # integer-wrap",
          "b.abs()  # integer-wrap",
          "b + b  # integer-wrap",
          "a.sub(a, alpha=2)  # integer-wrap",
          "(a - a.flip(0)).abs()  # integer-wrap",
          "a @ a  # integer-wrap",
          "a.square()  # integer-wrap",
          "a[1:] += 100  # integer-wrap",
          "a + 55",
          "255 - a",
          "a.float() - 1",
          "a - 0.5",
          "a + b",
          "a.sum()",
          "a // 2",
          "~a",
          "a.sub(a, alpha=1)",
          "a -= a",
          "a.sub(a // 2, alpha=2)",
      });
}

TEST_CASE("the first op that makes NaN or infinity is found") {
  check_findings("x = torch.tensor([0., 1., 100.], requires_grad=True)",
                 {
                     "y = x.log()  # non-finite\n(y * 2).sum().backward()",
                     "x / x  # non-finite",
                     "x.exp() / x.exp().sum()  # non-finite",
                     "(x - 1).sqrt()  # non-finite",
                     "y = x.sqrt()  # non-finite\ny.sum().backward()",
                     "x.detach().log_()  # non-finite",
                     "x.half() * 1000  # non-finite",
                     "x[:1].std()  # non-finite",
                     "torch.tensor([[0., 200.]]).softmax(1).log()  # non-finite",
                     "w = torch.ones(1).half().requires_grad_()\n(w * 40000).sum().backward()\n(w * "
                     "40000).sum().backward()  # non-finite",
                     "w = torch.zeros(1).half().requires_grad_()\n(w + "
                     "torch.zeros(70000).half()).sum().backward()  # non-finite",
                     "opt = optim.SGD([x], lr=1e38)\n(x * 100).sum().backward()\nopt.step()  # non-finite",
                     "(x * 10).softmax(0).log()  # non-finite",
                     "y = x ** 0.5  # non-finite\ntorch.autograd.grad(y.sum(), x)",
                 });
}

TEST_CASE("infinities that were asked for are not") {
  check_findings("s = torch.randn(3, 3, requires_grad=True); keep = torch.ones(3, 3).tril()",
                 {
                     "s.masked_fill(keep == 0, float('-inf')).softmax(-1)[:, 0].sum().backward()",
                     "(s + torch.full((3, 3), -math.inf).triu(1)).softmax(-1)[:, 0].sum().backward()",
                     "(s + keep.log()).softmax(-1)",
                     "torch.where(keep > 0, s, -torch.inf).logsumexp(1).sum().backward()",
                     "t = s.clone()\nt[0, 1] = float('-inf')\nt.log_softmax(1)",
                     "s.new_full((2,), math.inf)",
                     "(s.abs() + 1e-8).log().sum().backward()",
                     "torch.empty(50).fill_(1)",
                     "F.pad(s, (1, 1), value=-math.inf).max(1)",
                 });
}

}  // namespace reel::eval::test

// NOLINTEND(bugprone-suspicious-missing-comma)
