#include "framework/factored_gradient.hpp"

#include <utility>

#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

struct ProductForm : ValueForm {
  ProductForm(Context context, Factors factors)
      : context(std::move(context)), factors(std::move(factors)) {}

  Tensor Restore() const override { return kernels::MatMul(context, factors.left, factors.right); }

  Context context;
  Factors factors;
};

}  // namespace

void AddFactors(const Context& context, Factors factors, SyncedMemory* diff) {
  const bool saves_memory =
      factors.left.count() + factors.right.count() < factors.left.size(0) * factors.right.size(1);
  if (saves_memory && diff->known_zero()) {
    diff->SetForm(std::make_shared<ProductForm>(
        context, Factors{Settled(std::move(factors.left)), Settled(std::move(factors.right))}));
  } else {
    diff->Add(context, kernels::MatMul(context, factors.left, factors.right));
  }
}

Factors FactorsOf(SyncedMemory* diff) {
  const auto product = std::dynamic_pointer_cast<const ProductForm>(diff->form());
  return product != nullptr ? product->factors : Factors();
}

}  // namespace caffe
