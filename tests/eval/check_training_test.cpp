// The rules for layers and steps, on programs as a PyTorch user writes them.

#include "checking.hpp"

namespace reel::eval::test {

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a program has a literal for each line

TEST_CASE("probabilities that are taken for logits are found") {
  check_findings(
      "model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))\n"
      "x = torch.randn(5, 3); y = torch.tensor([0, 1, 0, 1, 1])\n"
      "opt = optim.SGD(model.parameters(), lr=0.1)",
      {
          "F.cross_entropy(model(x).softmax(1), y)  # double-softmax",
          "net = nn.Sequential(model, nn.Softmax(dim=1))\n"
          "nn.CrossEntropyLoss()(net(x), y)  # double-softmax",
          "p = model(x).sigmoid()\n"
          "F.binary_cross_entropy_with_logits(p[:, 0], y.float())  # double-softmax",
          "F.nll_loss(F.log_softmax(F.softmax(model(x), 1), 1), y)  # double-softmax",
          "e = model(x).exp()\nF.cross_entropy(e / e.sum(1, keepdim=True), y)  # double-softmax",
          "F.cross_entropy(model(x).softmax(1), y, label_smoothing=0.1)  # double-softmax",
          "F.cross_entropy(model(x).softmax(1), F.one_hot(y).float())  # double-softmax",
          "F.cross_entropy(model(x), y)",
          "F.cross_entropy(model(x).softmax(1) / 2, y)  # double-softmax",
          "F.nll_loss(model(x).sigmoid(), y)  # double-softmax",
          "F.binary_cross_entropy(model(x).sigmoid().sigmoid()[:, 0], y.float())  # double-softmax",
          "model(x).sigmoid().sigmoid().sum().backward()",
          "F.cross_entropy(model(x).log_softmax(1), y)",
          "F.nll_loss(model(x).softmax(1).log(), y)",
          "F.cross_entropy(model(x), model(x).softmax(1))",
          "F.binary_cross_entropy(model(x).sigmoid()[:, 0], y.float())",
          "F.cross_entropy(model(x.softmax(1)), y)",
      });
}

TEST_CASE("raw inputs of a first layer are found") {
  check_findings(
      "pixels = torch.randint(0, 256, (4, 1, 6, 6)).float()\n"
      "net = nn.Sequential(nn.Flatten(), nn.Linear(36, 8), nn.ReLU(), nn.Linear(8, 2))",
      {
          "net(pixels)  # unscaled-input",
          "nn.Conv2d(1, 2, 3)(pixels)  # unscaled-input",
          "pixels.flatten(1) @ torch.randn(36, 2, requires_grad=True)  # unscaled-input",
          "net(pixels - 128)  # unscaled-input",
          "net(pixels / 255)",
          "net((pixels - pixels.mean()) / pixels.std())",
          "net(nn.BatchNorm2d(1)(pixels))",
          "net[1].weight.data *= 1000\nnet(pixels / 255)",
          "nn.Embedding(256, 2)(pixels.long())",
          "pixels @ pixels",
          "F.conv2d(pixels, torch.ones(1, 1, 3, 3) / 9)",
          "w = torch.ones(1, requires_grad=True)\n(w * pixels).mean().backward()",
          "w = torch.ones(1, requires_grad=True)\n(w * pixels).mean().backward()  # unscaled-input\nw.data "
          "-= w.grad",
      });
}

TEST_CASE("evaluation in training mode is found") {
  check_findings(
      "x = torch.randn(5, 3)\n"
      "net = nn.Sequential(nn.Linear(3, 3), nn.Dropout(0.5)); norm = nn.BatchNorm1d(3)",
      {
          "with torch.no_grad():\n  net(x)  # train-mode-eval",
          "with torch.inference_mode():\n  norm(x)  # train-mode-eval",
          "with torch.no_grad():\n  F.dropout(x)  # train-mode-eval",
          "net.eval(); net.train()\nwith torch.no_grad():\n  net(x)  # train-mode-eval",
          "net(x); norm(x)",
          "net.eval(); norm.eval()\nwith torch.no_grad(): norm(net(x))",
          "with torch.no_grad(): F.dropout(x, training=False)",
          "with torch.no_grad(): nn.Dropout(0)(x)",
          "with torch.no_grad(): nn.BatchNorm1d(3, track_running_stats=False)(x)",
      });
}

TEST_CASE("an optimizer's step on used gradients is found") {
  check_findings(
      "model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))\n"
      "x = torch.randn(5, 3); y = torch.tensor([0, 1, 0, 1, 1])\n"
      "opt = optim.SGD(model.parameters(), lr=0.1)",
      {
          "F.cross_entropy(model(x), y).backward(); opt.step()\n"
          "F.cross_entropy(model(x), y).backward()\n"
          "opt.step()  # missing-zero-grad",
          "F.cross_entropy(model(x), y).backward(); opt.step()\nopt.step()  # missing-zero-grad",
          "model(x).sum().backward(); opt.step()\nmodel(x).sum().backward(); opt.step()  # "
          "missing-zero-grad\nmodel(x).sum().backward(); opt.step()",
          "F.cross_entropy(model(x), y).backward(); opt.step()\n"
          "model[0].zero_grad(); F.cross_entropy(model(x), y).backward()\n"
          "opt.step()  # missing-zero-grad",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()",
          "F.cross_entropy(model(x), y).backward()\nF.cross_entropy(model(x), y).backward()\nopt.step()",
          "F.cross_entropy(model(x), y).backward(); opt.step()\n"
          "model.zero_grad(set_to_none=False)\n"
          "F.cross_entropy(model(x), y).backward(); opt.step()",
          "F.cross_entropy(model(x), y).backward(); opt.step()\n"
          "F.cross_entropy(model(x), y).backward(); opt.zero_grad()\n"
          "F.cross_entropy(model(x), y).backward(); opt.step()",
      });
}

TEST_CASE("a step by hand on used gradients is found") {
  check_findings("w = torch.ones(3, requires_grad=True)",
                 {
                     "(w * w).sum().backward()\n"
                     "with torch.no_grad(): w -= 0.1 * w.grad\n"
                     "(w * w).sum().backward()\n"
                     "with torch.no_grad(): w -= 0.1 * w.grad  # missing-zero-grad",
                     "(w * w).sum().backward(); w.data -= 0.1 * w.grad\n"
                     "(w * w).sum().backward()\n"
                     "w.data = w.data - 0.1 * w.grad.data  # missing-zero-grad",
                     "(w * w).sum().backward()\n"
                     "with torch.no_grad(): w -= 0.1 * w.grad\n"
                     "w.grad.zero_()\n"
                     "(w * w).sum().backward()\n"
                     "with torch.no_grad(): w -= 0.1 * w.grad",
                     "(w * w).sum().backward()\n"
                     "with torch.no_grad(): w -= 0.1 * w.grad\n"
                     "w.grad = None\n"
                     "(w * w).sum().backward()\n"
                     "with torch.no_grad(): w -= 0.1 * w.grad",
                     "(w * w).sum().backward()\n"
                     "w.grad.norm()\n"
                     "(w * w).sum().backward()\n"
                     "with torch.no_grad(): w -= 0.1 * w.grad",
                     "opt = optim.Adam([w])\n"
                     "(w * w).sum().backward(); opt.step(); w.grad.zero_()\n"
                     "(w * w).sum().backward(); opt.step()",
                 });
}

TEST_CASE("a parameter that gets no gradient is found") {
  check_findings(
      "model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))\n"
      "x = torch.randn(5, 3); y = torch.tensor([0, 1, 0, 1, 1])\n"
      "opt = optim.SGD(model.parameters(), lr=0.1)",
      {
          "model[2](model[0](x).detach()).sum().backward()\nopt.step()  # no-gradient",
          "spare = nn.Parameter(torch.ones(2))\n"
          "opt = optim.Adam(list(model.parameters()) + [spare])\n"
          "F.cross_entropy(model(x), y).backward()\n"
          "opt.step()  # no-gradient",
          "opt.step()  # no-gradient",
          "F.cross_entropy(model(x), y).backward()\nopt.zero_grad()\nopt.step()  # no-gradient",
          "model[0].weight = nn.Parameter(torch.ones(4, 3))\n"
          "F.cross_entropy(model(x), y).backward()\n"
          "opt.step()  # no-gradient",
          "model[0].requires_grad_(False)\nF.cross_entropy(model(x), y).backward(); opt.step()",
          "model[0](x).sum().backward(); opt.step()\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()",
          "(model(x) * 0).sum().backward(); opt.step()",
      });
}

TEST_CASE("a running total on the tape is found") {
  check_findings(
      "model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))\n"
      "x = torch.randn(5, 3); y = torch.tensor([0, 1, 0, 1, 1])\n"
      "opt = optim.SGD(model.parameters(), lr=0.1)\n"
      "total = 0",
      {
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step(); total += loss\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\n"
          "total += loss  # growing-tape",
          "total = torch.zeros(())\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step(); total = total "
          "+ loss * 5\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\n"
          "total = total + loss * 5  # growing-tape",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step(); total = loss\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\n"
          "total = 0.9 * total + 0.1 * loss  # growing-tape",
          "total += F.cross_entropy(model(x), y)\n"
          "total += F.cross_entropy(model(x), y)\n"
          "total += F.cross_entropy(model(x), y)  # growing-tape",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step(); total += "
          "loss.item()\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step(); total += "
          "loss.item()",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step(); total += "
          "loss.detach()\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step(); total += "
          "loss.detach()",
          "total += model(x).sum()\ntotal += model(x).sum()\ntotal += model(x).sum()\ntotal.backward()",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\n"
          "loss = F.cross_entropy(model(x), y) + model[0].weight.norm(); loss.backward()",
          "out = model(x)\nF.cross_entropy(out, y) + F.mse_loss(out, -out) + F.l1_loss(out, -out)",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\nbefore = "
          "loss\nopt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\n(before "
          "- loss).item()",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\nfirst = "
          "loss\nopt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); "
          "opt.step()\ntorch.stack([first, loss]).mean()  # growing-tape",
          "history = torch.zeros(2)\nopt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); "
          "opt.step()\nhistory[0] = loss\nopt.zero_grad(); loss = F.cross_entropy(model(x), y); "
          "loss.backward(); opt.step()\nhistory[1] = loss  # growing-tape",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\ntotal = 0.9 * "
          "total + 0.1 * model[0].weight\nopt.zero_grad(); loss = F.cross_entropy(model(x), y); "
          "loss.backward(); opt.step()\ntotal = 0.9 * total + 0.1 * model[0].weight  # growing-tape",
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()\ntotal += "
          "model(x).abs().mean()\nopt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); "
          "opt.step()\ntotal += model(x).abs().mean()  # growing-tape",
          "total += ((model(x) - 1) ** 2).mean()\ntotal += ((model(x) - 1) ** 2).mean()\ntotal += ((model(x) "
          "- 1) ** 2).mean()  # growing-tape",
          "z = torch.zeros(5, 3, requires_grad=True); fake = x + z\nopt.zero_grad(); loss = "
          "F.cross_entropy(model(x), y); loss.backward(); opt.step()\nmodel(fake + z).sum().backward()",
      });
}

TEST_CASE("clipping of scaled gradients is found") {
  check_findings(
      "model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))\n"
      "x = torch.randn(5, 3); y = torch.tensor([0, 1, 0, 1, 1])\n"
      "opt = optim.SGD(model.parameters(), lr=0.1)\n"
      "scaler = torch.amp.GradScaler()\n"
      "scaler.scale(F.cross_entropy(model(x), y)).backward()",
      {
          "nn.utils.clip_grad_norm_(model.parameters(), 1.0)  # scaled-clip\nscaler.step(opt)",
          "torch.nn.utils.clip_grad_value_(model[0].weight, 1.0)  # scaled-clip\nscaler.unscale_(opt)",
          "model[0].weight.grad.clamp_(-1, 1)  # scaled-clip",
          "w = model[0].weight\nw.grad = w.grad.clamp(-1, 1)  # scaled-clip",
          "nn.utils.clip_grad_norm_(model.parameters(), scaler.get_scale())",
          "nn.utils.clip_grad_norm_(model.parameters(), math.inf)",
          "opt.step()  # fp16-without-scaler",
          "scaler.unscale_(opt)\n"
          "nn.utils.clip_grad_norm_(model.parameters(), 1.0)\n"
          "scaler.step(opt); scaler.update()",
          "scaler.unscale_(opt)\nmodel[0].weight.grad.clamp_(-1, 1)",
          "opt.zero_grad(); F.cross_entropy(model(x), y).backward()\n"
          "nn.utils.clip_grad_norm_(model.parameters(), 1.0)",
      });
}

TEST_CASE("a step on unscaled float16 gradients is found") {
  check_findings(
      "model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))\n"
      "x = torch.randn(5, 3); y = torch.tensor([0, 1, 0, 1, 1])\n"
      "opt = optim.SGD(model.parameters(), lr=0.1)",
      {
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "loss.backward()\n"
          "opt.step()  # fp16-without-scaler",
          "scaler = GradScaler(enabled=False)\n"
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "scaler.scale(loss).backward()\n"
          "scaler.step(opt)  # fp16-without-scaler",
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "loss.backward()\n"
          "model[0].weight.data -= model[0].weight.grad  # fp16-without-scaler",
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "loss.backward()",
          "with torch.autocast('cpu', dtype=torch.bfloat16): loss = F.cross_entropy(model(x), y)\n"
          "loss.backward(); opt.step()",
          "scaler = GradScaler()\n"
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "scaler.scale(loss).backward(); scaler.step(opt); scaler.update()",
          "scaler = GradScaler(init_scale=2.0 ** 40)\n"
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "scaler.scale(loss).backward(); scaler.step(opt); scaler.update()",
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "(loss * 1024).backward(); opt.step()",
          "with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n(loss + 100 "
          "* model[0].weight.pow(2).sum()).backward()\nopt.step()  # fp16-without-scaler",
          "with torch.no_grad():\n"
          "  with torch.autocast('cpu', dtype=torch.float16): loss = F.cross_entropy(model(x), y)\n"
          "opt.zero_grad(); loss = F.cross_entropy(model(x), y); loss.backward(); opt.step()",
      });
}

}  // namespace reel::eval::test

// NOLINTEND(bugprone-suspicious-missing-comma)
