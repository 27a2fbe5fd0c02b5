#include "reel/data/csv.hpp"
#include "reel/data/image.hpp"
#include "table_run.hpp"

using namespace reel;
using namespace reel::experiment;
using namespace reel::test;

namespace {

/// photos/dark and photos/<b>light, with images of mixed sizes.
class Photos : public TableRun {
 public:
  explicit Photos(int channels = 3) {
    write("table.json",
          R"({"data": {"type": "image_folder", "path": "photos", "size": [32, 24], "normalize": true},
      "model": [{"type": "adaptive_avg_pool2d", "output_size": 2}, {"type": "flatten"}, {"type": "linear"}],
      "optimizer": {"lr": 0.1}, "train": {"epochs": 4, "batch_size": 8}})");
    manual_seed(0);
    for (int i = 0; i < 30; ++i) {
      const bool is_light = i % 3 == 0;
      add(std::string(is_light ? "photos/<b>light/" : "photos/dark/") + std::to_string(i) +
              (i % 2 == 0 ? ".png" : ".PNG"),
          randint(100, {i % 5 == 0 ? 1 : channels, 10 + i, 50 - i}) + (is_light ? 150 : 0));
    }
  }

  void add(const std::string& name, const Tensor& image) const {
    const std::vector<std::byte> bytes = data::encode_png(image.to(uint8));
    write(name, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
};

}  // namespace

TEST_CASE(
    "a folder of mixed images trains, past stray files, and its run predicts from files and from memory") {
  const Photos space;
  for (const char* stray : {"photos/notes.txt", "photos/dark/Thumbs.db", "photos/dark/._1.png",
                            "photos/.git/a.png", "photos/dark/a.webp", "photos/empty/a.txt"})
    space.write(stray, "no image");
  const Experiment built = space.prepare();
  CHECK_EQ(built.data.sample_shape(), Shape{3, 32, 24});
  CHECK_EQ(built.targets.meaning.classes, Words{"<b>light", "dark"});
  CHECK_EQUAL(built.data.validation->target, tensor({0, 1, 1}));
  CHECK(has(lines(built.warnings), "a.webp"));
  CHECK_CLOSE(built.preprocessing(built.data.loaded(built.data.train).input).pow(2).mean(), tensor(1.0));

  space.run("run");
  const Json tested = experiment::test(space / "run", space / "photos").metrics;
  CHECK_EQ(to_string(tested["confusion_matrix"]), "[[10, 0], [0, 20]]");
  const data::CsvTable table(space.reel({"predict", "run", "photos/<b>light"}).out, "predictions");
  CHECK_EQ(table.size(), 10);
  CHECK_EQ(table.row(1)[0], "photos/<b>light/12.png");
  const Prediction in_memory =
      Predictor(space / "run").predict_image(data::read_image(space / "photos/<b>light/12.png"));
  CHECK_EQ(in_memory.label, "<b>light");
  CHECK_EQ(in_memory.probabilities[1], doctest::Approx(std::stod(table.row(1)[3])));
  CHECK_FALSE(has(space.read("run/report.html"), "<b>light"));
  CHECK(has(space.read("run/report.html"), "&lt;b&gt;light"));
}

TEST_CASE(
    "images that stream from disk give the weights of those in memory, also when augmented and resumed") {
  const Photos space;
  const std::string augment =
      R"(data.augment=["flip", {"type": "random_crop", "padding": 3}, "random_resized_crop"])";
  space.run("kept", {augment});
  space.run("plain");
  std::int64_t steps = 0;
  space.run(
      "streamed", {augment, "data.cache_mb=0"},
      {.on_step = [&](std::int64_t step) { steps = step; }, .should_interrupt = [&] { return steps == 6; }});
  space.run("streamed", {augment, "data.cache_mb=0", "threads=1"});
  CHECK(has(space.read("streamed/train.log"), "30 of them are beyond data.cache_mb"));
  CHECK((space.read("kept/model.safetensors") == space.read("streamed/model.safetensors")));
  CHECK((space.read("kept/model.safetensors") != space.read("plain/model.safetensors")));
}

TEST_CASE("gray images get one channel, and folders may come split") {
  const Photos space(1);
  CHECK_EQ(space.prepare({"data.size=8"}).data.sample_shape(), Shape{1, 8, 8});
  CHECK_EQ(space.prepare({"data.size=8", "data.channels=3"}).data.sample_shape(), Shape{3, 8, 8});
  create_directories(space / "set");
  rename(space / "photos", space / "set/training_set");
  const Tensor striped = zeros({1, 4, 12});
  striped.narrow(2, 4, 4).fill_(200);
  space.add("set/test/Dark/a.png", striped);
  space.add("set/unlabelled/a.png", striped);
  const Experiment built =
      space.prepare({"data.path=" + (space / "set").string(), "data.size=4", "data.fit=crop"});
  CHECK_EQ(built.data.train.size(), 30);
  CHECK_EQUAL(built.data.test->target, tensor({1}));
  CHECK_EQUAL(built.data.loaded(*built.data.test).input, full({1, 1, 4, 4}, 200, {.dtype = uint8}));
}

TEST_CASE("a bad folder of images is refused before training") {
  const Photos space;
  CHECK_REFUSED(space.prepare({"data.path=" + (space / "photos/dark").string()}), "sub-folders",
                "each class");
  CHECK_REFUSED(space.prepare({R"(data.augment=["flop"])"}), "data.augment.0", "flip");
  CHECK_REFUSED(TableRun().prepare({R"(data.augment=["flip"])"}), "data.augment", "needs images");
  space.write("photos/dark/cut.png", space.read("photos/dark/2.png").substr(0, 200));
  CHECK_REFUSED(space.prepare(), "photos/dark/cut.png", "damaged");
  CHECK_REFUSED(space.prepare({"data.cache_mb=0"}), "photos/dark/cut.png", "damaged");
}
