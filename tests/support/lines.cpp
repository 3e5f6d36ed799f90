/* SPDX-License-Identifier: LGPL-2.1-or-later */

// Optimised C++ with deep inlining, lambdas, local classes, exceptions and cold paths.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
struct Shape
{
  virtual ~Shape () = default;
  virtual double area () const = 0;
};

template <typename Map>
std::string
describe (const Map &counts)
{
  std::ostringstream out;
  for (const auto &[word, count] : counts)
    out << word << '=' << count << ' ';
  return out.str ();
}
}

int
main (int argc, char **argv)
{
  struct Square : Shape
  {
    std::vector<double> sides{ 1, 2 };

    double
    area () const override
    {
      return sides.at (0) * sides.at (1);
    }
  };

  std::vector<std::string> words (argv, argv + argc);
  std::map<std::string, int> ordered;
  std::unordered_map<std::string, int> hashed;
  std::function<void (const std::string &)> count = [&] (const std::string &word) {
    if (word.empty ())
      throw std::invalid_argument ("empty after " + describe (ordered));
    hashed[word] += ++ordered[word];
  };

  std::stable_sort (words.begin (), words.end (),
                    [] (const auto &a, const auto &b) { return a.size () < b.size (); });
  std::for_each (words.begin (), words.end (), count);
  std::shared_ptr<Shape> shape = std::make_shared<Square> ();
  return describe (hashed).size () > shape->area ();
}
