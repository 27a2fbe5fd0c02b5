// The reel command: its arguments and its exit status. This is the only file that includes CLI11.

#include <CLI/CLI.hpp>
#include <csignal>
#include <functional>
#include <iostream>

#include "commands.hpp"
#include "reel/inspect/checker.hpp"
#include "reel/kernels/runtime.hpp"

namespace {

constexpr int exit_done = 0;
constexpr int exit_failed = 1;
constexpr int exit_bad_input = 2;

/// The commands, each with its arguments. One that is chosen runs as `action`.
class Commands {
 public:
  explicit Commands(CLI::App& app) : app_(app) {
    add_init();
    add_train();
    add_test();
    add_predict();
    add_generate();
    add_sweep();
    add_quantize();
    add_report();
    add("schema", "Print the JSON Schema of configs", reel::cli::config_schema);
    add_eval();
    add_explain();
    add("info", "Show the version, the build, SIMD targets, threads and devices", reel::cli::info);
    add_selftest();
  }

  /// Gives what goes to standard output.
  std::function<std::string()> action;
  /// Whether errors were reported, and the command went on.
  bool had_bad_input = false;

 private:
  CLI::App* add(const char* name, const char* description, std::function<std::string()> run) {
    return app_.add_subcommand(name, description)->callback([this, run = std::move(run)] { action = run; });
  }

  template <class Value>
  static CLI::Option* add_optional(CLI::App* command, const char* name, std::optional<Value>& value,
                                   const char* description) {
    return command->add_option_function<Value>(
        name, [&value](const Value& given) { value = given; }, description);
  }

  static void add_repeated(CLI::App* command, const char* name, std::vector<std::string>& values,
                           const char* form, const char* description) {
    // A type_name would get "...", as if one option took several.
    command->add_option(name, values, description)->option_text(form)->allow_extra_args(false);
  }

  static void add_device(CLI::App* command, std::string& device,
                         const char* description = "auto, cpu, cuda or cuda:N") {
    command->add_option("--device", device, description)->type_name("DEVICE")->capture_default_str();
  }

  static void add_run(CLI::App* command, std::string& run) {
    command->add_option("run", run, "The folder of a finished run, or of a sweep for its best")
        ->required()
        ->type_name("RUN");
  }

  static void add_reading(CLI::App* command, std::vector<std::string>& assignments) {
    add_repeated(command, "--set", assignments, "KEY=VALUE", "Say how to read a table: --set data.decimal=,");
  }

  static void add_check(CLI::App* command, reel::cli::CheckArguments& check) {
    CLI::Option* flag =
        command->add_flag("--check", check.is_on, "Report mistakes that run without an error");
    const auto rules = reel::inspect::rule_names();
    command->add_option("--check-off", check.off, "Leave out a rule of --check; give a --check-off for each")
        ->check(CLI::IsMember(std::vector<std::string>(rules.begin(), rules.end())))
        ->option_text("RULE")
        ->allow_extra_args(false)
        ->needs(flag);
  }

  void add_config(CLI::App* command) {
    command->add_option("config", train_.config, "A JSON file, such as configs/spirals.json")
        ->required()
        ->type_name("FILE");
    add_optional(command, "--out", train_.out, "The folder to fill; a new one under runs/ by default")
        ->type_name("DIR");
    add_repeated(command, "--set", train_.assignments, "KEY=VALUE",
                 "Change one key: --set optimizer.lr=0.01; give a --set for each");
    command->add_flag("--resume", train_.resume,
                      "Go on from the folder's checkpoint, or start afresh without one");
    command->add_option("--log-level", train_.log_level, "The least that is logged to standard error")
        ->check(CLI::IsMember(reel::cli::log_levels))
        ->capture_default_str();
  }

  void add_init() {
    CLI::App* init = add("init", "Print a config to start from, for a table, images or arrays",
                         [this] { return reel::cli::init(init_); });
    init->add_option("data", init_.data, "A CSV file, a folder of images, an .npz file or a text")
        ->required()
        ->type_name("DATA");
    add_repeated(init, "--target", init_.target, "COLUMN", "The column to predict; give a --target for each");
    add_reading(init, init_.assignments);
  }

  void add_train() {
    CLI::App* train = add("train", "Train the model of a config, and write a run folder",
                          [this] { return reel::cli::train(train_); });
    add_config(train);
    train->add_flag("--dry-run", train_.dry_run, "Only print shapes, parameter counts and a memory estimate");
    train->add_flag("--profile", train_.profile, "Time each op of the training steps");
    add_check(train, train_.check);
  }

  void add_test() {
    CLI::App* test =
        add("test", "Print a run's metrics as JSON", [this] { return reel::cli::test(new_data_); });
    add_run(test, new_data_.run);
    test->add_option("data", new_data_.data,
                     "New data with its targets; without it, the metrics that the run stored")
        ->type_name("DATA");
    add_reading(test, new_data_.assignments);
    add_device(test, new_data_.device);
  }

  void add_predict() {
    CLI::App* predict = add("predict", "Print a run's predictions for new data, as CSV",
                            [this] { return reel::cli::predict(new_data_); });
    add_run(predict, new_data_.run);
    predict->add_option("input", new_data_.data, "A CSV file, an image or a folder of them, or arrays")
        ->required()
        ->type_name("INPUT");
    add_repeated(predict, "--keep", new_data_.keep, "COLUMN",
                 "Carry a column through, such as an id; give a --keep for each");
    add_optional(predict, "--threshold", new_data_.threshold,
                 "The probability from which the second of two classes is chosen")
        ->type_name("P");
    predict->add_option("--layer", new_data_.layer, "Give this layer's output instead, such as 2")
        ->type_name("NAME");
    add_optional(predict, "--out", new_data_.out, "Write a .csv or an .npy file")->type_name("FILE");
    add_reading(predict, new_data_.assignments);
    add_device(predict, new_data_.device);
  }

  void add_generate() {
    CLI::App* generate = add("generate", "Write text with a model that was trained on one",
                             [this] { return reel::cli::generate(generate_); });
    add_run(generate, generate_.run);
    generate->add_option("--prompt", generate_.prompt, "The text to go on from")->type_name("TEXT");
    generate->add_option("--length", generate_.length, "The characters to add")->capture_default_str();
    generate
        ->add_option("--temperature", generate_.temperature,
                     "Lower is tamer; 0 takes the likeliest character")
        ->capture_default_str();
    add_optional(generate, "--top-k", generate_.top_k, "Draw among so many of the likeliest characters only");
    generate->add_option("--seed", generate_.seed, "Another seed gives another text")->capture_default_str();
    add_device(generate, generate_.device);
  }

  void add_sweep() {
    add_config(add("sweep", "Train a run for each point of a config's sweep, and rank them",
                   [this] { return reel::cli::sweep(train_); }));
  }

  void add_quantize() {
    CLI::App* quantize =
        add("quantize", "Write an int8 copy of a run, and print its metrics before and after",
            [this] { return reel::cli::quantize(quantize_); });
    add_run(quantize, quantize_.run);
    quantize->add_option("--out", quantize_.out, "The folder to fill")->required()->type_name("DIR");
    quantize->add_option("--samples", quantize_.samples, "How many samples to calibrate on")
        ->capture_default_str();
    add_repeated(quantize, "--skip", quantize_.skip, "LAYER",
                 "Leave a layer in float32; give a --skip for each");
    quantize
        ->add_option("--data", quantize_.data, "Calibrate and score on this, and not on the run's own data")
        ->type_name("DATA");
    add_reading(quantize, quantize_.assignments);
  }

  void add_report() {
    CLI::App* report = add("report", "Print an HTML page of a run or a sweep, or comparing runs",
                           [this] { return reel::cli::report(report_); });
    report->add_option("run", report_.runs, "Their folders")->required()->type_name("RUN");
    add_optional(report, "--out", report_.out, "Write an .html file")->type_name("FILE");
  }

  void add_eval() {
    CLI::App* eval = add("eval", "Run tensor code that is written as for PyTorch", [this] {
      had_bad_input = !reel::cli::eval(eval_);
      return "";
    });
    add_optional(eval, "program", eval_.program,
                 "Its text, its file, or - for standard input; without one, lines are run as they are typed")
        ->type_name("PROGRAM");
    eval->add_flag("--jsonl", eval_.jsonl, R"(Answer each line {"program": "..."} with a line of JSON)");
    add_check(eval, eval_.check);
    add_device(eval, eval_.device, "Where new tensors go: auto, cpu, cuda or cuda:N");
  }

  void add_explain() {
    CLI::App* explain = add("explain", "Run such code, and show each step of backward from its last value",
                            [this] { return reel::cli::explain(explain_); });
    explain->add_option("program", explain_.program, "Its text, its file, or - for standard input")
        ->required()
        ->type_name("PROGRAM");
    add_optional(explain, "--html", explain_.html, "Write a page that steps through both passes")
        ->type_name("FILE");
    add_optional(explain, "--dot", explain_.dot, "Write the graph for Graphviz")->type_name("FILE");
    explain->add_option("--max-nodes", explain_.max_nodes, "The most ops of a pass that are shown")
        ->check(CLI::Range(1, 100'000))
        ->option_text("N [400]");
    add_device(explain, explain_.device, "Where new tensors go: auto, cpu, cuda or cuda:N");
  }

  void add_selftest() {
    CLI::App* selftest =
        add("selftest", "Check every op on a device against the CPU's plainest kernels", [this] {
          reel::cli::selftest(tested_device_);
          return "";
        });
    add_device(selftest, tested_device_);
  }

  CLI::App& app_;
  reel::cli::InitArguments init_;
  reel::cli::TrainArguments train_;
  reel::cli::PredictArguments new_data_;
  reel::cli::GenerateArguments generate_;
  reel::cli::QuantizeArguments quantize_;
  reel::cli::ReportArguments report_;
  reel::cli::EvalArguments eval_;
  reel::cli::ExplainArguments explain_;
  std::string tested_device_ = "auto";
};

/// CLI11 would only call the word unexpected, among all the arguments after it.
void check_command(const CLI::App& app, const std::string& word) {
  if (word.starts_with('-')) return;
  std::string names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->check_name(word)) return;
    names += (names.empty() ? "" : ", ") + command->get_name();
  }
  throw reel::cli::BadInput("unknown command '" + word + "'; the commands are: " + names);
}

int run(int argc, char** argv) {
  CLI::App app("reel: a small deep-learning framework", "reel");
  app.set_version_flag("--version", "reel " REEL_VERSION);
  app.require_subcommand(0, 1);
  Commands commands(app);
  if (argc > 1) check_command(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_done : exit_bad_input;
  }
  if (!commands.action) {
    std::cerr << app.help();
    return exit_bad_input;
  }
  // The kernels read REEL_SIMD at their first use, where a bad value would be blamed on the data or the run.
  reel::cli::blame_input(reel::simd_target);
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on files' size is an error like a full disk
  std::cout << commands.action();
  if (!std::cout.flush()) throw reel::Error("cannot write to standard output");
  return commands.had_bad_input ? exit_bad_input : exit_done;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "reel: " + std::string(error.what()) + '\n';  // in one piece, beside other ranks' lines
    return dynamic_cast<const reel::cli::BadInput*>(&error) ? exit_bad_input : exit_failed;
  }
}
