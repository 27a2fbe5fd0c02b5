// torch.nn, torch.optim and GradScaler. The expected text is what Python with PyTorch prints.

#include <sstream>

#include "reel/autograd/modes.hpp"
#include "reel/autograd/observer.hpp"
#include "reel/eval/session.hpp"
#include "shown.hpp"
#include "support/errors.hpp"

namespace reel::eval {
namespace {

TEST_CASE("set_grad_enabled lasts until the end of its block, or else of the program") {
  CHECK_EQ(shown("with torch.set_grad_enabled(False): a = is_grad_enabled()\na, is_grad_enabled()"),
           "(False, True)");
  CHECK_EQ(shown("torch.set_grad_enabled(False)\nnn.Linear(1, 1)(torch.ones(1)).requires_grad"), "False");
  CHECK(is_grad_enabled());
}

TEST_CASE("a layer gives what its function gives, with the same keywords") {
  for (const auto& [layer, function] : std::initializer_list<std::pair<std::string, std::string>>{
           {"Linear(6, 2, bias=False)", "x @ m.weight.T"},
           {"Conv2d(4, 2, (3, 1), stride=2, padding=1, groups=2)",
            "F.conv2d(x, m.weight, m.bias, 2, 1, 1, 2)"},
           {"Conv2d(4, 2, 3, padding='same', dilation=2)", "F.conv2d(x, m.weight, m.bias, 1, 2, 2)"},
           {"ConvTranspose2d(4, 2, 3, 2, output_padding=1)",
            "F.conv_transpose2d(x, m.weight, m.bias, 2, 0, 1)"},
           {"MaxPool2d(4, stride=3, ceil_mode=True)", "F.max_pool2d(x, 4, 3, ceil_mode=True)"},
           {"AvgPool2d(3, padding=1, count_include_pad=False)", "F.avg_pool2d(x, 3, None, 1, False, False)"},
           {"AdaptiveAvgPool2d((1, 1))", "x.mean((2, 3), keepdim=True)"},
           {"BatchNorm2d(4, eps=0.5)", "F.batch_norm(x, None, None, training=True, eps=0.5)"},
           {"LayerNorm([6, 6], eps=0.5)", "F.layer_norm(x, (6, 6), eps=0.5)"},
           {"GroupNorm(2, 4)", "F.group_norm(x, 2)"},
           {"Flatten(start_dim=2)", "x.flatten(2)"},
           {"LeakyReLU(negative_slope=0.3)", "F.leaky_relu(x, 0.3)"},
           {"GELU(approximate='tanh')", "F.gelu(x, approximate='tanh')"},
           {"Softplus(beta=2)", "F.softplus(x, 2)"},
           {"LogSoftmax(dim=1)", "x.log_softmax(1)"},
           {"Dropout(p=1)", "x * 0"},
           {"Identity()", "x"}}) {
    CHECK_MESSAGE(shown("x = torch.randn(2, 4, 6, 6); m = nn." + layer + "; a = m(x); b = " + function +
                        "\na.shape == b.shape and torch.allclose(a, b, atol=1e-5)") == "True",
                  layer);
  }
  const std::string x = "x = torch.tensor([[0., 3.]]); ";
  CHECK_EQ(shown(x + "nn.MSELoss(reduction='sum')(x, x * 0)"), "tensor(9.)");
  CHECK_EQ(shown(x + "nn.HuberLoss(delta=2)(input=x, target=x * 0)"), "tensor(2.)");
  CHECK_EQ(shown(x + "nn.CrossEntropyLoss(label_smoothing=0.5)(x, torch.tensor([1]))"), "tensor(0.7986)");
  CHECK_EQ(shown("nn.Embedding(3, 2, padding_idx=1)(torch.tensor([1])).tolist()"), "[[0.0, 0.0]]");
  CHECK_REFUSED(shown(x + "nn.MSELoss()(x)"), "MSELoss", "needs 'target'");
  CHECK_REFUSED(shown("nn.Sequential(nn.ReLU)"), "Sequential", "Modules");
}

TEST_CASE("a module is the same one in a variable and in any number of containers") {
  const std::string model =
      "a = nn.Linear(1, 1); act = nn.ReLU(); net = nn.Sequential(a, act, nn.Sequential(a, act))\n";
  CHECK_EQ(shown(model + "net[0] is a, net[-1][0] is a, len(net), len(net.parameters())"),
           "(True, True, 3, 2)");
  CHECK_EQ(
      shown(model + "a.weight = nn.Parameter(torch.tensor([[3.]])); a.bias = None\n"
                    "net(torch.ones(1)).backward(); net[:2](torch.ones(1)).item(), a.weight.grad.item()"),
      "(3.0, 6.0)");
  CHECK_EQ(shown(model + "other = nn.Sequential(a).eval().double(); net = None; a.training, a.weight.dtype"),
           "(False, torch.float64)");
  CHECK_EQ(shown(model + "net[2]"),
           "Sequential(\n  (0): Linear(in_features=1, out_features=1, bias=True)\n  (1): ReLU()\n)");
  CHECK_EQ(shown(model + "net[1:].named_parameters()[1][0], a.in_features"), "('1.0.bias', 1)");
  CHECK_REFUSED(shown(model + "a.weight = a.weight * 2"), "nn.Parameter");
  CHECK_REFUSED(shown(model + "net[3]"), "out of range");
  std::string doubling = model;
  for (int i = 0; i < 40; ++i) doubling += "net = nn.Sequential(net, net)\n";
  CHECK_REFUSED(shown(doubling), "at most 10000 modules");
}

TEST_CASE("observers hear of each layer under its name in the Sequential") {
  struct Listener : Observer {
    void module_enter(const ModuleEvent& event) override {
      heard += std::string(event.name) + ':' + std::string(event.type) + ' ';
    }
    std::string heard;
  } listener;
  const ObserverScope scope(listener);
  shown("first = nn.Linear(2, 2); nn.Sequential(first, nn.Tanh())(torch.ones(2))");
  CHECK_EQ(listener.heard, ":Sequential 0:Linear 1:Tanh ");
}

TEST_CASE("initialisers, optimizers, clipping and the scaler take PyTorch's keywords") {
  const std::string w = "w = nn.Parameter(torch.empty(1)); nn.init.constant_(w, 2); ";
  const std::string step = "; opt.zero_grad(); (w * 3).sum().backward(); opt.step()";
  CHECK_EQ(shown(w + "opt = optim.SGD([w], lr=0.25, momentum=0.5)" + step + step + "; w.item()"), "0.125");
  CHECK_EQ(shown(w + "opt = torch.optim.Adam([w], 0.5, betas=(0.5, 0.5))" + step + "; w.data"),
           "tensor([1.5000])");
  CHECK_EQ(shown(w + "opt = optim.AdamW([w], lr=0.5)" + step + "; w.data"), "tensor([1.4900])");
  CHECK_EQ(shown(w + "(w * 3).backward(); nn.utils.clip_grad_norm_(w, 1.5), w.grad"),
           "(tensor(3.), tensor([1.5000]))");
  CHECK_EQ(shown(w + "opt = optim.SGD([w], lr=1); s = torch.amp.GradScaler('cpu', 4, growth_interval=1)\n"
                     "s.scale(w * 3).backward(); g = w.grad.item(); s.step(opt); s.update(); g, w.item(), "
                     "s.get_scale()"),
           "(12.0, -1.0, 8.0)");
  CHECK_EQ(shown("w = nn.init.kaiming_normal_(torch.empty(200, 50), mode='fan_out', nonlinearity='relu')\n"
                 "round(w.std().item(), 2)"),
           "0.1");
  CHECK_REFUSED(shown(w + "optim.Adam([w], betas=(0.9,))"), "betas", "two");
}

}  // namespace
}  // namespace reel::eval
