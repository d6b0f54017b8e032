// Caffe's random number functions, for code written for Caffe: a seed gives the same numbers as in
// Caffe. Built-in layers use Random instead, which can be split among threads.
#pragma once

#include <algorithm>
#include <iterator>

#include <boost/random/mersenne_twister.hpp>
#include <boost/random/uniform_int.hpp>

#include "framework/caffe.hpp"

// NOLINTBEGIN(readability-identifier-naming): Caffe's names.
namespace caffe {

using rng_t = boost::mt19937;

// The calling thread's generator.
inline rng_t* caffe_rng() { return static_cast<rng_t*>(Caffe::rng_stream().generator()); }

inline unsigned caffe_rng_rand() { return (*caffe_rng())(); }

// The smallest representable number above `x`.
template <typename Dtype>
Dtype caffe_nextafter(Dtype x);

// From `low` to `high`, both included.
template <typename Dtype>
void caffe_rng_uniform(int n, Dtype low, Dtype high, Dtype* result);

template <typename Dtype>
void caffe_rng_gaussian(int n, Dtype mean, Dtype deviation, Dtype* result);

// 1 with the probability `p`, else 0. Integer is int or unsigned.
template <typename Dtype, typename Integer>
void caffe_rng_bernoulli(int n, Dtype p, Integer* result);

template <typename Iterator, typename Generator>
void shuffle(Iterator first, Iterator last, Generator* generator) {
  using Index = typename std::iterator_traits<Iterator>::difference_type;
  for (Index left = last - first; left > 1; --left) {
    std::iter_swap(first + (left - 1), first + boost::uniform_int<Index>(0, left - 1)(*generator));
  }
}

template <typename Iterator>
void shuffle(Iterator first, Iterator last) {
  caffe::shuffle(first, last, caffe_rng());
}

}  // namespace caffe
// NOLINTEND(readability-identifier-naming)
