#include "csv/encoding.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <numbers>

#include "config/json_lists.hpp"
#include "config/wording.hpp"
#include "parallel.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"

namespace reel::experiment {
namespace {

constexpr float unseen_category = -1;

std::int64_t packed_size(const Feature& feature) { return 1 + 2 * std::ssize(feature.cycles); }

/// Writes a feature's floats for some rows, `stride` apart. `places` has those of a column's categories.
void pack_feature(const Feature& feature, const double* values, const std::vector<float>& places,
                  std::span<const std::int64_t> rows, float* packed, std::int64_t stride) {
  const auto fill = [&](const auto& convert) {
    for (std::int64_t i = 0; i < std::ssize(rows); ++i)
      packed[i * stride] = static_cast<float>(convert(values[rows[i]]));
    ++packed;
  };
  if (feature.kind == ColumnKind::category) {
    fill([&](double place) { return std::isnan(place) ? NAN : places[static_cast<std::size_t>(place)]; });
    return;
  }
  fill([&feature, mean = feature.mean, gain = 1 / feature.std](double value) {
    const double scaled = (value - mean) * gain;
    if (std::abs(scaled) > std::numeric_limits<float>::max())
      fail("the column {} has {}, which is beyond float32; mend it", excerpt(feature.name), value);
    return scaled;
  });
  for (const double period : feature.cycles) {
    const auto angle = [=](double days) { return 2 * std::numbers::pi * std::fmod(days, period) / period; };
    fill([&](double days) { return std::sin(angle(days)); });
    fill([&](double days) { return std::cos(angle(days)); });
  }
}

std::string cell_text(const Feature& feature, float packed) {
  if (std::isnan(packed)) return "";
  if (feature.kind == ColumnKind::category)
    return packed == unseen_category ? "(unseen)" : feature.categories[static_cast<std::size_t>(packed)];
  const double value = feature.mean + feature.std * packed;
  // Packing rounds, by about this much.
  const double noise = 1e-6 * feature.std * std::max(1.0F, std::abs(packed));
  if (feature.kind == ColumnKind::number) {
    const double step = std::pow(10, std::ceil(std::log10(noise)));
    return text("{:.12g}", std::round(value / step) * step + 0.0);
  }
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(std::lround(std::floor(value + noise)))));
  return text("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
              static_cast<unsigned>(date.day()));
}

}  // namespace

TableEncoding::TableEncoding(std::vector<Feature> features) : features_(std::move(features)) {
  for (const Feature& feature : features_) {
    finders_.push_back(category_finder(feature.categories));
    packed_width_ += packed_size(feature);
    width_ += feature.kind == ColumnKind::category ? std::ssize(feature.categories) : packed_size(feature);
  }
}

TableEncoding TableEncoding::from_json(const Json& saved) {
  std::vector<Feature> features;
  for (const Json& column : saved.list()) {
    const auto kind = std::ranges::find(kind_names, column["kind"].string());
    if (kind == kind_names.end()) fail("a column is of the unknown kind {}", column["kind"]);
    Feature& feature = features.emplace_back(
        Feature{column["name"].string(), static_cast<ColumnKind>(kind - kind_names.begin())});
    if (feature.kind == ColumnKind::category) {
      feature.categories = strings_of(column["categories"]);
      continue;
    }
    if (column.contains("unit")) feature.unit = column["unit"].string();
    feature.mean = column["mean"].number();
    feature.std = column["std"].number();
    feature.fill = column["fill"].number();
    feature.cycles = numbers_of(column["cycles"]);
  }
  return TableEncoding(std::move(features));
}

Json TableEncoding::to_json() const {
  Json::List columns;
  for (const Feature& feature : features_) {
    Json::Object column{{"name", feature.name}, {"kind", kind_names[static_cast<std::size_t>(feature.kind)]}};
    if (feature.kind == ColumnKind::category) {
      column.push_back({"categories", list_of(feature.categories)});
    } else {
      column.insert(column.end(), {{"mean", feature.mean}, {"std", feature.std}, {"fill", feature.fill}});
    }
    if (!feature.unit.empty()) column.push_back({"unit", feature.unit});
    if (!feature.cycles.empty()) column.push_back({"cycles", list_of(feature.cycles)});
    columns.emplace_back(std::move(column));
  }
  return columns;
}

TargetMeaning TableEncoding::meaning() const {
  TargetMeaning meaning;
  const auto add = [&](std::string name, double mean = 0, double std = 1) {
    meaning.names.push_back(std::move(name));
    meaning.mean.push_back(mean);
    meaning.std.push_back(std);
  };
  for (const Feature& feature : features_) {
    if (feature.kind != ColumnKind::category) add(feature.name, feature.mean, feature.std);
    for (const std::string& category : feature.categories) add(feature.name + "=" + category);
    for (const double period : feature.cycles) {
      for (const char* wave : {"sin", "cos"}) add(text("{}_{}_{:.0f}", feature.name, wave, period));
    }
  }
  return meaning;
}

std::vector<ColumnRequest> TableEncoding::requests(const CsvFile& file) const {
  std::vector<ColumnRequest> wanted;
  wanted.reserve(features_.size());
  for (const Feature& feature : features_)
    wanted.push_back({file.position_of(feature.name, ", which the model takes"), feature.kind, feature.unit});
  return wanted;
}

Tensor TableEncoding::pack(std::span<const Column> columns, std::span<const std::int64_t> rows,
                           UnseenCounts& unseen) const {
  unseen.assign(features_.size(), 0);
  std::vector<std::vector<float>> places(features_.size());
  for (std::size_t i = 0; i < features_.size(); ++i) {
    for (const std::string& category : columns[i].categories) {
      const std::optional<std::size_t> place = finders_[i].find(category);
      places[i].push_back(place ? static_cast<float>(*place) : unseen_category);
    }
    if (std::ranges::count(places[i], unseen_category) == 0) continue;
    unseen[i] = std::ranges::count_if(rows, [&](std::int64_t row) {
      const double value = columns[i].values[row];
      return !std::isnan(value) && places[i][static_cast<std::size_t>(value)] == unseen_category;
    });
  }
  constexpr std::int64_t run_size = 256;
  Tensor packed = empty({rows.size(), packed_width_}, {.dtype = float32});
  auto* const all = packed.data_ptr<float>();
  for_each_in_parallel(ceil_div(std::ssize(rows), run_size), [&](std::int64_t run) {
    const auto part = rows.subspan(run * run_size, std::min(run_size, std::ssize(rows) - run * run_size));
    float* out = all + run * run_size * packed_width_;
    for (std::size_t i = 0; i < features_.size(); out += packed_size(features_[i++]))
      pack_feature(features_[i], columns[i].values.data(), places[i], part, out, packed_width_);
  });
  return packed;
}

Tensor TableEncoding::unpack(const Tensor& packed) const {
  const Tensor dense = packed.contiguous();
  Tensor inputs = zeros({packed.size(0), width_}, {.dtype = float32});
  const auto* in = dense.data_ptr<float>();
  auto* out = inputs.data_ptr<float>();
  for (std::int64_t left = packed.size(0); left > 0; --left) {
    for (const Feature& feature : features_) {
      const std::int64_t size = packed_size(feature);
      if (feature.kind == ColumnKind::category) {
        if (*in >= 0) out[static_cast<std::size_t>(*in)] = 1;
      } else if (std::isnan(*in)) {
        *out = static_cast<float>(feature.fill);
      } else {
        for (std::int64_t i = 0; i < size; ++i) out[i] = in[i];
      }
      in += size;
      out += feature.kind == ColumnKind::category ? std::ssize(feature.categories) : size;
    }
  }
  return inputs;
}

Json TableEncoding::describe(const Tensor& packed) const {
  const std::vector<float> row = packed.to_vector<float>();
  Json::Object cells;
  std::int64_t offset = 0;
  for (const Feature& feature : features_) {
    cells.push_back({feature.name, cell_text(feature, row[offset])});
    offset += packed_size(feature);
  }
  return cells;
}

void warn_of_unseen(const TableEncoding& encoding, const UnseenCounts& unseen, std::string_view where,
                    std::vector<std::string>& warnings) {
  for (std::size_t i = 0; i < unseen.size(); ++i) {
    if (unseen[i] == 0) continue;
    warnings.push_back(text("{}: the column {} has a category unseen in training in {}; it counts as missing",
                            where, excerpt(encoding.features()[i].name), counted(unseen[i], "row")));
  }
}

}  // namespace reel::experiment
