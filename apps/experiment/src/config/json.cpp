#include "reel/experiment/json.hpp"

#include <algorithm>
#include <utility>

#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

template <class T, class Variant>
auto& held(Variant& value, const Json& json, const char* wanted) {
  auto* found = std::get_if<T>(&value);
  if (!found) fail("Json: {} is not {}", json, wanted);
  return *found;
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : value_(value) {}
Json::Json(std::int64_t value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(const char* value) : value_(std::string(value)) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(List items) : value_(std::move(items)) {}
Json::Json(Object members) : value_(std::move(members)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

bool Json::boolean() const { return held<bool>(value_, *this, "true or false"); }
std::int64_t Json::integer() const { return held<std::int64_t>(value_, *this, "an integer"); }
const std::string& Json::string() const { return held<std::string>(value_, *this, "a string"); }
const Json::List& Json::list() const { return held<List>(value_, *this, "a list"); }
Json::List& Json::list() { return held<List>(value_, *this, "a list"); }
const Json::Object& Json::object() const { return held<Object>(value_, *this, "an object"); }

double Json::number() const {
  return kind() == Kind::integer ? static_cast<double>(integer()) : held<double>(value_, *this, "a number");
}

bool Json::contains(std::string_view key) const {
  return std::ranges::find(object(), key, &Member::key) != object().end();
}

const Json& Json::operator[](std::string_view key) const {
  static const Json absent;
  const auto found = std::ranges::find(object(), key, &Member::key);
  return found == object().end() ? absent : found->value;
}

Json& Json::slot(std::string_view key) {
  if (is_null()) value_ = Object();
  Object& members = held<Object>(value_, *this, "an object");
  const auto found = std::ranges::find(members, key, &Member::key);
  if (found != members.end()) return found->value;
  members.push_back({std::string(key), {}});
  return members.back().value;
}

}  // namespace reel::experiment
