// A testdriver executor: one JSON test a line in, one JSON reply a line out.
// Replace Words with calls to your library.

#include <algorithm>
#include <cmath>
#include <exception>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>
#include <string>

namespace {

using nlohmann::json;

// Throw it where your library refuses the input.
struct Rejected : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// nlohmann/json reads an integer beyond 64 bits as the nearest double. Give such numbers as strings.
json Words(const json& test) {
  if (!test.at("text").is_string()) throw Rejected("'text' must be a string");
  json words = json::array();
  std::istringstream text(test.at("text").get<std::string>());
  for (std::string word; std::getline(text, word, ' ');) {
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

bool IsFinite(const json& value) {
  if (value.is_structured()) return std::all_of(value.begin(), value.end(), IsFinite);
  return !value.is_number_float() || std::isfinite(value.get<double>());
}

// nlohmann/json would write NaN and the infinities as null, which a test may expect.
json Result(const json& label, const json& result) {
  if (IsFinite(result)) return {{"label", label}, {"result", result}};
  return {{"label", label}, {"unusable", "the result has no JSON form: it holds NaN or an infinity"}};
}

json Answer(const json& test) {
  const json& label = test.at("label");
  try {
    // One line for each test type. Any other exception becomes that test's error.
    if (test.at("test_type") == "words") return Result(label, Words(test));
    return {{"label", label}, {"unsupported", "unknown test type"}};
  } catch (const Rejected& why) {
    return {{"label", label}, {"rejected", why.what()}};
  } catch (const std::exception& error) {
    return {{"label", label}, {"error", error.what()}};
  }
}

std::string AnswerLine(const std::string& line) {
  if (line == "#VERSION") return json{{"platform", "my-library"}, {"platformVersion", "0.1"}}.dump();
  const json test = json::parse(line, nullptr, /*allow_exceptions=*/false);
  return test.contains("label") ? Answer(test).dump() : "! not a test";
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line == "#EXIT") break;
    if (!line.empty()) std::cout << AnswerLine(line) << '\n' << std::flush;
  }
}
