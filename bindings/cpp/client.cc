// A binding in C++: objects of several classes, roots that are scoped, and exceptions.
#include <brigade/brigade.h>

#include <cstdio>
#include <memory>
#include <new>

// Objects move as plain bytes and are never destroyed, but they may have virtual functions.
struct brg_object {
  virtual void visit(brg_visitor *) {}
  virtual long sum() const = 0;
};

namespace {

// Keeps an object alive, and follows it, for as long as it is in scope.
class Root {
 public:
  Root(brg_mutator *mutator, brg_ref ref)
      : mutator_(mutator), slot_(brg_handle_create(mutator, ref)) {
    if (!slot_) throw std::bad_alloc();
  }
  Root(const Root &) = delete;
  Root &operator=(const Root &) = delete;
  ~Root() { brg_handle_destroy(mutator_, slot_); }

  brg_ref get() const { return *slot_; }
  void reset(brg_ref ref) { *slot_ = ref; }

 private:
  brg_mutator *mutator_;
  brg_slot *slot_;
};

struct Number : brg_object {
  explicit Number(long number) : value(number) {}
  long sum() const override { return value; }
  long value;
};

struct Pair : brg_object {
  Pair(const Root &l, const Root &r) : left(l.get()), right(r.get()) {}
  void visit(brg_visitor *visitor) override {
    brg_visit(visitor, &left);
    brg_visit(visitor, &right);
  }
  long sum() const override { return left->sum() + right->sum(); }
  brg_ref left, right;
};

// The constructor runs after the allocation, so it reads its roots once objects have moved.
template <typename T, typename... Arguments>
brg_ref make(brg_mutator *mutator, const Arguments &...arguments) {
  return new (brg_alloc(mutator, sizeof(T))) T(arguments...);
}

void scan(brg_ref object, brg_visitor *visitor) { object->visit(visitor); }

brg_ref tree(brg_mutator *mutator, int depth) {
  if (depth == 0) return make<Number>(mutator, 1L);
  Root left(mutator, tree(mutator, depth - 1)), right(mutator, tree(mutator, depth - 1));
  return make<Pair>(mutator, left, right);
}

void run(brg_mutator *mutator) {
  Root kept(mutator, tree(mutator, 12));
  try {
    for (Root hoard(mutator, kept.get());;) hoard.reset(make<Pair>(mutator, hoard, kept));
  } catch (const std::bad_alloc &) {
    std::puts("caught bad_alloc");
  }
  long total = 0;
  for (int round = 0; round < 100; round++) total += tree(mutator, 12)->sum();
  std::printf("%ld %ld\n", total, kept.get()->sum());
}

}  // namespace

#define BRG_SCAN scan
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

int main() {
  brg_binding binding{};
  binding.allows = BRG_MOVING | BRG_BARRIER;
  binding.scan = scan;
  binding.trace_loop = trace_loop;
  binding.out_of_memory = [](brg_mutator *, size_t) { throw std::bad_alloc(); };
  brg_heap_spec spec{};
  spec.binding = &binding;
  spec.defaults = "heap-max=8M";

  brg_error error;
  std::unique_ptr<brg_heap, void (*)(brg_heap *)> heap(brg_heap_create(&spec, &error),
                                                       brg_heap_destroy);
  brg_mutator *mutator = heap ? brg_attach(heap.get(), nullptr, &error) : nullptr;
  if (!mutator) return std::fprintf(stderr, "%s\n", error.message), 1;
  run(mutator);
}
