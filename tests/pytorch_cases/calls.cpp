// Turns each recorded call into a call of Kindling.

#include "calls.hpp"

namespace conformance {

template <class Options>
Options Steps::options() const {
  require_known_keys(kwargs_, {"generator", "dtype", "layout", "device", "requires_grad",
                               "pin_memory", "memory_format"});
  Options result;
  if constexpr (requires { result.generator; }) {
    if (kwargs_.contains("generator"))
      result.generator = named<kd::Generator>(kwargs_["generator"]);
  } else if (kwargs_.contains("generator")) {
    throw DoesNotCompile();
  }
  if constexpr (requires { result.out; }) {
    result.out = out_;
  } else if (out_) {
    throw DoesNotCompile();
  }
  const auto text = [&](const char* key) { return kwargs_[key].get<std::string>(); };
  try {
    if (kwargs_.contains("dtype")) result.dtype = kd::parse_dtype(text("dtype"));
    if (kwargs_.contains("layout")) result.layout = kd::parse_layout(text("layout"));
    if (kwargs_.contains("memory_format"))
      result.memory_format = kd::parse_memory_format(text("memory_format"));
  } catch (const kd::Error& error) {
    throw NotUnderstood(error.what());
  }
  if (kwargs_.contains("device")) result.device = device_from(kwargs_["device"], device_);
  result.requires_grad = kwargs_.value("requires_grad", false);
  result.pin_memory = kwargs_.value("pin_memory", false);
  return result;
}

kd::Operand Steps::operand(std::size_t index) const {
  const Json& value = args_.at(index);
  if (value.is_string() && value.get<std::string>().starts_with('$')) return tensor(index);
  return number(index);
}

bool Steps::is(std::string_view function, std::size_t arguments) const {
  return function_ == function && args_.size() == arguments;
}

void Steps::prepare(const Json& step) {
  function_ = step.at("fn");
  args_ = step.value("args", Json::array());
  kwargs_ = step.value("kwargs", Json::object());
  kd::set_default_dtype(kd::parse_dtype(step.value("default_dtype", "float32")));
  kd::set_default_device(device_from(step.value("default_device", Json("cpu")), device_));
  out_.reset();
  if (step.contains("out")) out_ = tensor_from(step["out"], device_);
  if (step.contains("input")) {
    named_["$ input"] = tensor_from(step["input"], device_);
    args_.insert(args_.begin(), "$ input");
  }
}

Result Steps::call() {
  for (const auto group :
       {&Steps::call_factory, &Steps::call_like, &Steps::call_generator, &Steps::call_with_keywords,
        &Steps::call_check, &Steps::call_operation, &Steps::call_rearrangement}) {
    if (auto result = (this->*group)()) return *result;
  }
  throw NotUnderstood("unknown call " + function_ + args_.dump());
}

std::optional<Result> Steps::call_factory() const {
  const auto plain = [&] { return options<kd::Options>(); };
  const auto random = [&] { return options<kd::RandomOptions>(); };
  if (is("zeros", 1)) return kd::zeros(shape(0), plain());
  if (is("ones", 1)) return kd::ones(shape(0), plain());
  if (is("empty", 1)) return kd::empty(shape(0), plain());
  if (is("full", 2)) return kd::full(shape(0), number(1), plain());
  if (is("rand", 1)) return kd::rand(shape(0), random());
  if (is("randn", 1)) return kd::randn(shape(0), random());
  if (is("randint", 2)) return kd::randint(integer(0), shape(1), random());
  if (is("randint", 3)) return kd::randint(integer(0), integer(1), shape(2), random());
  if (is("randperm", 1)) return kd::randperm(integer(0), random());
  if (is("normal", 3)) return kd::normal(real(0), real(1), shape(2), random());
  if (is("arange", 1)) return kd::arange(number(0), plain());
  if (is("arange", 2)) return kd::arange(number(0), number(1), plain());
  if (is("arange", 3)) return kd::arange(number(0), number(1), number(2), plain());
  if (is("linspace", 3)) return kd::linspace(number(0), number(1), integer(2), plain());
  if (is("eye", 1)) return kd::eye(integer(0), plain());
  if (is("eye", 2)) return kd::eye(integer(0), integer(1), plain());
  if (!is("bernoulli", 1)) return std::nullopt;
  require_known_keys(kwargs_, {"generator"});
  return kd::bernoulli(tensor(0), {.generator = random().generator, .out = out_});
}

std::optional<Result> Steps::call_like() const {
  const auto plain = [&] { return options<kd::LikeOptions>(); };
  const auto random = [&] { return options<kd::RandomLikeOptions>(); };
  if (is("zeros_like", 1)) return kd::zeros_like(tensor(0), plain());
  if (is("ones_like", 1)) return kd::ones_like(tensor(0), plain());
  if (is("empty_like", 1)) return kd::empty_like(tensor(0), plain());
  if (is("full_like", 2)) return kd::full_like(tensor(0), number(1), plain());
  if (is("rand_like", 1)) return kd::rand_like(tensor(0), random());
  if (is("randn_like", 1)) return kd::randn_like(tensor(0), random());
  if (is("randint_like", 2)) return kd::randint_like(tensor(0), integer(1), random());
  if (is("randint_like", 3)) return kd::randint_like(tensor(0), integer(1), integer(2), random());
  return std::nullopt;
}

std::optional<Result> Steps::call_generator() const {
  const auto given = [&] {
    require_known_keys(kwargs_, {"generator"});
    return kd::GeneratorOption{options<kd::RandomOptions>().generator};
  };
  const auto generator = [&] { return given().generator.value_or(kd::default_generator()); };
  if (is("Generator", 0)) return kd::Generator(kd::Generator::default_seed, kd::Engine::mt19937);
  if (is("manual_seed", 1)) return generator().manual_seed(args_[0].get<std::uint64_t>());
  if (is("initial_seed", 0)) return generator().initial_seed();
  if (is("get_state", 0)) return generator().get_state();
  if (is("set_state", 1)) {
    generator().set_state(named<std::string>(args_[0]));
    return std::monostate();
  }
  if (is("uniform_", 3)) return tensor(0).uniform_(real(1), real(2), given());
  if (is("normal_", 3)) return tensor(0).normal_(real(1), real(2), given());
  if (is("bernoulli_", 2)) return tensor(0).bernoulli_(real(1), given());
  if (is("xavier_uniform_", 2)) return kd::init::xavier_uniform_(tensor(0), real(1), given());
  if (is("xavier_normal_", 2)) return kd::init::xavier_normal_(tensor(0), real(1), given());
  if (is("kaiming_uniform_", 2))
    return kd::init::kaiming_uniform_(tensor(0), {.a = real(1)}, given());
  if (is("kaiming_normal_", 2))
    return kd::init::kaiming_normal_(tensor(0), {.a = real(1)}, given());
  if (is("eye_", 1)) return kd::init::eye_(tensor(0));
  if (is("dirac_", 2)) return kd::init::dirac_(tensor(0), integer(1));
  if (is("orthogonal_", 2)) return kd::init::orthogonal_(tensor(0), real(1), given());
  if (is("sparse_", 3)) return kd::init::sparse_(tensor(0), real(1), real(2), given());
  if (is("trunc_normal_", 3))
    return kd::init::trunc_normal_(tensor(0), real(1), real(2), -2, 2, given());
  return std::nullopt;
}

std::optional<Result> Steps::call_with_keywords() const {
  if (is("sum", 1) || is("mean", 1)) {
    require_known_keys(kwargs_, {"dim", "keepdim"});
    const kd::ReduceOptions reduce{shape_from(kwargs_.value("dim", Json::array())),
                                   kwargs_.value("keepdim", false)};
    return function_ == "sum" ? kd::sum(tensor(0), reduce) : kd::mean(tensor(0), reduce);
  }
  if (!is("backward", 1) && !is("backward", 2)) return std::nullopt;
  require_known_keys(kwargs_, {"retain_graph"});
  const kd::BackwardOptions backward{.retain_graph = kwargs_.value("retain_graph", false)};
  if (args_.size() == 1) {
    tensor(0).backward(backward);
  } else {
    tensor(0).backward(tensor(1), backward);
  }
  return std::monostate();
}

std::optional<Result> Steps::call_operation() const {
  require_known_keys(kwargs_, {});
  if (out_) throw NotUnderstood(function_ + " takes no out");
  if (is("tensor", 1)) return tensor(0);
  if (is("str", 1)) return kd::to_string(tensor(0));
  if (is("grad", 1)) return tensor(0).grad();
  if (is("detach", 1)) return tensor(0).detach();
  if (is("add", 2)) return kd::add(operand(0), operand(1));
  if (is("sub", 2)) return kd::sub(operand(0), operand(1));
  if (is("mul", 2)) return kd::mul(operand(0), operand(1));
  if (is("div", 2)) return kd::div(operand(0), operand(1));
  if (is("pow", 2)) return kd::pow(operand(0), operand(1));
  if (is("neg", 1)) return -tensor(0);
  if (is("exp", 1)) return kd::exp(tensor(0));
  if (is("log", 1)) return kd::log(tensor(0));
  if (is("sqrt", 1)) return kd::sqrt(tensor(0));
  if (is("tanh", 1)) return kd::tanh(tensor(0));
  if (is("relu", 1)) return kd::relu(tensor(0));
  if (is("matmul", 2)) return kd::matmul(tensor(0), tensor(1));
  if (is("reshape", 2)) return tensor(0).reshape(shape(1));
  if (is("transpose", 3)) return tensor(0).transpose(integer(1), integer(2));
  if (is("permute", 2)) return tensor(0).permute(shape(1));
  if (is("expand", 2)) return tensor(0).expand(shape(1));
  if (is("select", 3)) return tensor(0).select(integer(1), integer(2));
  if (is("slice", 5)) return tensor(0).slice(integer(1), integer(2), integer(3), integer(4));
  if (is("clone", 1)) return tensor(0).clone();
  if (is("contiguous", 1)) return tensor(0).contiguous();
  if (is("to", 2)) return tensor(0).to(kd::parse_dtype(args_[1].get<std::string>()));
  if (is("add_", 2)) return tensor(0) += operand(1);
  if (is("sub_", 2)) return tensor(0) -= operand(1);
  if (is("mul_", 2)) return tensor(0) *= operand(1);
  if (is("div_", 2)) return tensor(0) /= operand(1);
  if (is("abs", 1)) return kd::abs(tensor(0));
  if (is("zero_", 1)) return tensor(0).zero_();
  if (is("fill_", 2)) return tensor(0).fill_(number(1));
  return std::nullopt;
}

}  // namespace conformance
